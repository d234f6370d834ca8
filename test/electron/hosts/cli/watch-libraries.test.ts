import { expect, test } from 'vitest';
import { startCli } from '../../../support/cli.ts';
import { bossQueue, graphileQueue } from '../../../support/real-libraries.ts';

const LIBRARIES = {
  async 'graphile-worker'() {
    const { db, utils, work } = await graphileQueue('work');
    return { db, send: async () => (await utils.addJob('mail', {})).id, work: () => work({ mail() {} }), end: 'gone' };
  },
  async 'pg-boss'() {
    const { db, boss } = await bossQueue({ useListenNotify: true });
    await boss.createQueue('mail', { notify: true });
    return { db, send: () => boss.send('mail'), work: () => boss.work('mail', async () => {}), end: 'done' };
  },
};

test.each(Object.keys(LIBRARIES))(
  'watch, given only a URL, follows a job of %s from its hint to its end',
  async (name) => {
    const { db, send, work, end } = await LIBRARIES[name]();
    const { events, waitFor, stop } = startCli(['watch', db.url, '--json']);
    await waitFor(() => events('inspection').length > 0);
    const id = await send();
    expect(await waitFor(() => events('verdict').find((event) => event.id === id))).toMatchObject({ wake: 'covered' });
    await work();
    await waitFor(() => events('row').some((event) => event.id === id && event.state === end));
    await stop();
    expect(events('hint')).toHaveLength(1);
    expect(events('finding')).toEqual([]);
  },
);
