import { protocol } from 'electron';
import { loadPages } from '../web/pages.ts';

const SCHEME = 'app';
const HOST = 'doorbell';
export const PAGE_URL = `${SCHEME}://${HOST}/`;

/** Origins cannot be compared: in Node, that of any app:, file: or data: URL is the string "null". */
export function isOurUrl(url: string): boolean {
  if (!URL.canParse(url)) return false;
  const parsed = new URL(url);
  return parsed.protocol === `${SCHEME}:` && parsed.host === HOST;
}

/** Before ready. */
export function registerScheme(): void {
  protocol.registerSchemesAsPrivileged([{ scheme: SCHEME, privileges: { standard: true, secure: true } }]);
}

export async function servePage(rendererDir: string): Promise<void> {
  const pageAt = await loadPages(rendererDir);
  protocol.handle(SCHEME, ({ url }) => {
    const { body, ...init } = pageAt(isOurUrl(url) ? new URL(url).pathname : '');
    return new Response(body, init);
  });
}
