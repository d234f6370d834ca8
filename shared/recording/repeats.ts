// In the lists below, `[start, count]` stands for that stretch of the list last written in the same place.
type Line = Record<string, unknown>;
type Run = [start: number, count: number];

const LISTS = new Map([
  ['inspection-ended', ['rows', 'reach.table.finished']],
  ['backends', ['backends']],
  ['survey', ['survey.history.value', 'survey.table.triggers.value']],
]);

/** Each side remembers one list a place, and inspections have a place for each scope. */
class Places {
  #scope: unknown;

  rewrite(line: Line, change: (list: unknown[], place: string) => unknown[]): void {
    if (line.type === 'inspection-started') this.#scope = line.scope;
    for (const path of LISTS.get(line.type as string) ?? []) {
      const names = path.split('.');
      const last = names.pop() as string;
      const owner = names.reduce<Line | undefined>((outer, name) => outer?.[name] as Line | undefined, line);
      const list = owner?.[last];
      if (owner && Array.isArray(list)) owner[last] = change(list, path === 'rows' ? `rows ${this.#scope}` : path);
    }
  }
}

export class Packer {
  readonly #places = new Places();
  readonly #last = new Map<string, Map<string, number>>();

  /** Changes the line in place. */
  pack(line: Line): void {
    this.#places.rewrite(line, (list, place) => {
      const before = this.#last.get(place);
      const now = new Map<string, number>();
      this.#last.set(place, now);
      const packed: unknown[] = [];
      for (const [index, item] of list.entries()) {
        const json = JSON.stringify(item);
        now.set(json, index);
        const start = before?.get(json);
        const run = packed.at(-1);
        if (start === undefined) packed.push(item);
        else if (Array.isArray(run) && run[0] + run[1] === start) run[1]++;
        else packed.push([start, 1]);
      }
      return packed;
    });
  }
}

/** Far above what an inspection reads. It keeps a damaged file from multiplying a list line by line. */
const LONGEST_LIST = 1_000_000;

export class Unpacker {
  readonly #places = new Places();
  readonly #last = new Map<string, unknown[]>();

  /** Changes the line in place. */
  unpack(line: Line): void {
    this.#places.rewrite(line, (packed, place) => {
      const before = this.#last.get(place) ?? [];
      let repeated = 0;
      const list = packed.flatMap((item) => {
        if (!Array.isArray(item)) return [item];
        const [start, count] = item as Run;
        const run = before.slice(start, start + count);
        repeated += count;
        if (start < 0 || run.length !== count || repeated > LONGEST_LIST)
          throw new Error('it repeats entries that no earlier line holds');
        return run;
      });
      this.#last.set(place, list);
      return list;
    });
  }
}
