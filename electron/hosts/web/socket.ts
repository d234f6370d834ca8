import type { RawData, WebSocket } from 'ws';
import { z } from 'zod';
import type { SocketMessage } from '../../../shared/contract/requests.ts';
import type { Attachment } from '../workspace/dispatcher.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Access } from './access.ts';

const GREETING_DEADLINE_MS = 10_000;
const POLICY_VIOLATION = 1008;

const greetingSchema = z.union([z.object({ token: z.string() }), z.object({ code: z.string() })]);
const requestSchema = z.object({ id: z.number(), name: z.string(), input: z.unknown().optional() });

/** Nothing is sent or done for a socket until its first message has been admitted. */
export function serveSocket(socket: WebSocket, workspace: Workspace, access: Access): void {
  const send = (message: SocketMessage) => socket.send(JSON.stringify(message));
  const deadline = setTimeout(() => socket.terminate(), GREETING_DEADLINE_MS);
  let attachment: Attachment | undefined;

  socket.on('error', () => socket.terminate());
  socket.on('close', () => {
    clearTimeout(deadline);
    attachment?.detach();
  });
  socket.once('message', (first) => {
    const greeting = read(first, greetingSchema);
    if (!greeting || !access.admit(greeting)) {
      return socket.close(POLICY_VIOLATION, 'This link is not valid; open the address that Doorbell printed.');
    }
    clearTimeout(deadline);
    send({ type: 'welcome', token: access.token });
    const window = workspace.attach(send);
    attachment = window;
    socket.on('message', async (data) => {
      const request = read(data, requestSchema);
      if (!request) return socket.close(POLICY_VIOLATION, 'That message is not a request.');
      send({ type: 'reply', id: request.id, reply: await window.request(request.name, request.input) });
    });
  });
}

function read<Value>(data: RawData, schema: z.ZodType<Value>): Value | null {
  try {
    return schema.parse(JSON.parse(data.toString()));
  } catch {
    return null;
  }
}
