import { type Paint, painter, wantsColour } from './colour.ts';
import { LineWriter, STDOUT } from './line-writer.ts';
import { json } from './printable.ts';

/** The whole output of a command that gives one answer. */
export function printAnswer(
  answer: object,
  asJson: boolean | undefined,
  readable: (paint: Paint) => string[],
): Promise<void> {
  const text = asJson ? json(answer) : readable(painter(wantsColour(STDOUT, process.env))).join('\n');
  // A last line is never dropped, so no notice is needed.
  return new LineWriter(STDOUT, String).end(text);
}
