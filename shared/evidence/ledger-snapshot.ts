// All that a ledger needs in order to go on from the middle of a session, as a recording stores it.
import { z } from 'zod';
import type { Basis, Cause, InspectionDisposition, Phase, Wake } from '../vocabulary.ts';
import type { Obstacle, RowFact } from './evidence.ts';

const number = z.number();
const time = number.min(-8.64e15).max(8.64e15);
const text = z.string();
const flag = z.boolean();
const word = <Word>() => text.regex(/^[a-z-]+$/) as unknown as z.ZodType<Word>;
const rank = text.regex(/^-?\d+$/);
const change = z.enum(['insert', 'retry', 'due']).nullable();
/** One of `inspections`, by its `startedSeq`. */
const inspection = number;

const undecidedRow = z.object({
  id: text,
  seq: number,
  at: time,
  unowed: flag,
  mayNotHaveWaited: flag,
  notReady: inspection.nullable(),
  absent: inspection.nullable(),
  change,
  changeInferred: flag.optional(),
  claimed: flag.optional(),
});

export const ledgerSnapshotSchema = (fact: z.ZodType<RowFact>) =>
  z.object({
    inspections: z.array(
      z.object({
        cause: word<Cause>(),
        scope: z.enum(['narrow', 'quick', 'full', 'recheck']),
        startedSeq: number,
        startedAt: time,
        disposition: word<InspectionDisposition>().nullable(),
        reason: text.nullable(),
        restMs: number.optional(),
      }),
    ),
    lastFull: inspection.nullable(),
    running: inspection.nullable(),
    standing: z.object({ inspectionFailed: flag, mayUpdate: flag, rowSecurity: flag, serverTime: time }),
    clockOffset: number,
    lostNameSeq: number,
    /** How many rows the ledger had let go of. */
    droppedRows: number,
    rows: z.array(
      z.object({
        fact,
        foundAt: time,
        foundBy: word<Cause>(),
        phase: word<Phase>(),
        inspection,
        waiting: z.object({ since: time, atLeast: flag }).nullable(),
        verdict: z.object({ wake: word<Wake>(), basis: word<Basis>(), reason: text }).nullable(),
        story: z.object({
          notReadyAt: time.nullable(),
          readyAt: time.nullable(),
          change,
          hintAt: time.nullable(),
          takenAt: time.nullable(),
          endedAt: time.nullable(),
        }),
      }),
    ),
    listener: z.object({
      state: z.object({
        phase: word<Phase>(),
        reason: text.nullable(),
        obstacle: word<Obstacle>().nullable(),
        pid: number.nullable(),
        channels: z.array(text).readonly(),
        firstRegisteredAt: time.nullable(),
        registeredAt: time.nullable(),
        provenAt: time.nullable(),
      }),
      registration: number.nullable(),
      promised: z.array(text).readonly(),
      hearingSinceSeq: number.nullable(),
      provenSeq: number,
      caughtUp: z.object({ seq: number, at: time }),
      gaps: z.array(
        z.object({
          from: time,
          fromSeq: number,
          to: time.nullable(),
          toSeq: number.nullable(),
          code: text.nullable(),
          reason: text,
        }),
      ),
    }),
    /** How far earlier inspections could see. */
    reach: z.object({
      wholeHead: inspection.nullable(),
      wholeTable: z.object({ inspection, finished: z.array(text) }).nullable(),
      ranges: z.array(z.object({ above: rank.nullable(), inspection })),
      times: z.array(z.object({ serverTime: time, inspection })),
      first: z.object({ above: rank, nextTransaction: number }).nullable(),
    }),
    undecided: z.object({
      /** Rows that await a fence, and rows whose fence failed. */
      waiting: z.array(undecidedRow),
      unfenced: z.array(undecidedRow),
      fence: z
        .object({
          fence: number,
          registration: number,
          method: z.enum(['notify', 'round-trip']),
          seq: number,
          at: time,
        })
        .nullable(),
      namelessHint: z.object({ seq: number, at: time }).nullable(),
    }),
  });

export type LedgerSnapshot = z.infer<ReturnType<typeof ledgerSnapshotSchema>>;
