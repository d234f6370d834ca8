import { readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readRecording, replayInto } from '../../../../electron/engine/recording/replay.ts';
import { SessionState } from '../../../../shared/diagnosis/session-state.ts';
import { Encoder } from '../../../../shared/recording/encoder.ts';
import { Redactor } from '../../../../shared/recording/redactor.ts';
import { rowFact } from '../../../support/world.ts';

// Never regenerate this file: every release must open it.
const VERSION_1 = readFileSync(new URL('version-1.jsonl', import.meta.url), 'utf8');
const LINES = VERSION_1.trimEnd().split('\n');
const HEADER = `${JSON.stringify({ ...JSON.parse(LINES[0]), version: 2, afterSeq: 0 })}\n`;

async function open(text, chunkBytes = 777) {
  const bytes = Buffer.from(text);
  const chunks = Array.from({ length: Math.ceil(bytes.length / chunkBytes) }, (_, n) =>
    bytes.subarray(n * chunkBytes, (n + 1) * chunkBytes),
  );
  const state = new SessionState();
  const changes = [];
  const result = await replayInto(state, Readable.from(chunks), { onChanges: (each) => changes.push(...each) });
  return { ...state, ...result, changes };
}

test('a version 1 recording opens', async () => {
  const { ledger, diagnosis, notice } = await open(VERSION_1);
  expect(ledger.totals).toMatchObject({ rows: 4, gaps: 1 });
  expect(ledger.rows.get('4').verdict.wake).toBe('in-gap');
  expect(diagnosis.findings.get('missed-in-worker-gap').jobs).toEqual(['2', '3']);
  expect(notice).toBeNull();
});

test('a BOM, CRLF, blank lines and no last line ending change nothing', async () => {
  const { changes, notice } = await open(`\uFEFF\r\n${LINES.join('\r\n \r\n')}`);
  expect(changes).toEqual((await open(VERSION_1)).changes);
  expect(notice).toBeNull();
});

test.each([0, 9])('a file cut %i bytes into a line opens to the line before', async (bytes) => {
  const whole = LINES.slice(0, 20).join('\n');
  const { changes, notice } = await open(`${whole}\n${LINES[20].slice(0, bytes)}`);
  expect(notice).toMatch(/cut off after line 20:/);
  expect(changes).toEqual((await open(whole)).changes);
});

test.each([
  ['', /not a Doorbell recording \(line 1: it is empty/],
  ['id,name\n1,a\n', /not a Doorbell recording \(line 1: it is not a JSON object/],
  [VERSION_1.replace('"version":1', '"version":3'), /newer release \(line 1: version 3/],
  [LINES.with(9, '{"type":').join('\n'), /line 10: it is not a JSON object/],
  [LINES.with(9, '{"type":"hint","seq":9,"at":1}').join('\n'), /line 10: its field channel/],
  [LINES.toSpliced(4, 1).join('\n'), /line 5: event \d+ should be here/],
  [VERSION_1.replace('"state":"ready"', '"state":"READY"'), /line \d+: its field rows.0.state/],
  [LINES[0].slice(0, 50), /cut off inside line 1/],
  [VERSION_1 + VERSION_1, /follows the recording's end/],
  [HEADER + 'x'.repeat(17 * 2 ** 20), /line 2: it is longer than 16 MB/],
])('bad input %# is refused with its line and cause', async (text, message) => {
  await expect(open(text, 65_536)).rejects.toThrow(message);
});

test('a gzip file opens like its text, whatever its name, and as far as it goes', async () => {
  const packed = gzipSync(VERSION_1);
  expect((await open(packed, 1)).changes).toEqual((await open(VERSION_1)).changes);
  const cut = await open(packed.subarray(0, packed.length - 300));
  expect(cut.notice).toMatch(/cut off after line [1-4]\d:/);
  await expect(open(packed.with(packed.length - 6, ~packed.at(-6)))).rejects.toThrow(/cannot be decompressed/);
});

test('rows come back as they were written, whichever of their fields come, change and go', async () => {
  const optional = { owner: fc.constantFrom('a', 'b'), gate: fc.constant({ name: 'g', reason: 'r' }) };
  const fields = fc.record({ state: fc.constantFrom('ready', 'done'), ...optional }, { requiredKeys: ['state'] });
  const row = fc.tuple(fc.nat(4), fields).map(([id, each]) => rowFact(id, each));
  const property = fc.asyncProperty(fc.array(fc.array(row), { minLength: 3 }), async (lists) => {
    const encoder = new Encoder();
    const written = lists.map((rows, index) => ({ type: 'rows', rows, seq: index + 1, at: 1 }));
    const text = HEADER + written.map((evidence) => encoder.encode(evidence)).join('');
    const read = [];
    for await (const batch of (await readRecording(Readable.from([Buffer.from(text)]))).evidence) read.push(...batch);
    expect(read).toEqual(written);
  });
  await fc.assert(property, { seed: 4, numRuns: 200 });
});

test('the loss of a line that shares its number is noticed at the end', async () => {
  const encoder = new Encoder();
  const lines = [
    { type: 'keys-revealed', seq: 1, at: 1, keys: [{ alias: '?a', id: '7' }] },
    { type: 'fence-heard', seq: 1, at: 1, fence: 1 },
  ].map((evidence) => encoder.encode(evidence));
  expect((await open(HEADER + lines.join('') + encoder.end(2))).notice).toBeNull();
  await expect(open(HEADER + lines[1] + encoder.end(2))).rejects.toThrow(/line 3, counts 2 events, but 1 come/);
});

test('evidence too long for a line is written in parts', async () => {
  const payload = '\u0001😀'.repeat(2_000_000);
  const text = new Encoder().encode({ type: 'hint', seq: 1, at: 1, channel: 'bell', payload, pid: 1, key: null });
  expect((await open(HEADER + text, 65_536)).changes[0].payload === payload).toBe(true);
});

test('values quoted in errors, and what blocks a row, are left out', () => {
  const redactor = new Redactor({ profile: { gates: [{ name: 'lock', reason: 'it is locked' }] } }, String);
  const [failed] = redactor.redact({ type: 'inspection-failed', reason: 'bad integer: "a"b\nc"' }, []);
  expect(failed.reason).toBe('bad integer: "…"');
  const [wire] = redactor.redact({ type: 'wire', events: [{ kind: 'turned-away', reason: 'no "ann"' }] }, []);
  expect(wire.events[0].reason).toBe('no "…"');
  const [{ rows }] = redactor.redact(
    { type: 'rows', rows: [{ id: '1', gate: { name: 'lock', reason: 'it is locked (ann)' } }] },
    [],
  );
  expect(rows[0].gate.reason).toBe('it is locked');
});

test('half a million events replay in flat memory', { timeout: 120_000 }, async () => {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc');
  async function* night() {
    const encoder = new Encoder();
    const { profile } = LINES.map((line) => JSON.parse(line)).find(({ type }) => type === 'profile');
    const { rows, ...ended } = LINES.map((line) => JSON.parse(line)).find((line) => line.rows?.[0]?.id && line.reach);
    let seq = 0;
    const line = (fact) => encoder.encode({ ...fact, seq: ++seq, at: ended.at + seq });
    yield Buffer.from(HEADER + line({ type: 'profile', profile }));
    while (seq < 500_000) {
      const ids = Array.from({ length: 998 }, (_, n) => String(seq + n));
      let text = ids.map((key) => line({ type: 'hint', channel: 'bell', payload: key, pid: 1, key })).join('');
      text += line({ type: 'inspection-started', cause: 'hint', scope: 'narrow' });
      const found = ids.slice(0, 300).map((id) => ({ ...rows[0], id, state: 'done' }));
      yield Buffer.from(text + line({ ...ended, rows: found, missing: ids.slice(300) }));
    }
  }
  const heaps = [];
  const state = new SessionState();
  await replayInto(state, night(), {
    onProgress({ events }) {
      if (events < ([200_000, 500_000][heaps.length] ?? Number.POSITIVE_INFINITY)) return;
      collect();
      heaps.push(process.memoryUsage().heapUsed);
    },
  });
  expect(state.ledger.totals.hints).toBe(499_000);
  expect(heaps[1] / heaps[0]).toBeLessThan(1.3);
});
