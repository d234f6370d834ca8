// What a workers' claim, or the predicate of an index, asks of a row. The text is read, and never run.
import { allTokensOf, constantOf } from './sql-terms.ts';
import type { StatusValue } from './words.ts';

const NEGATED = { '=': '<>', '<>': '=', '<': '>=', '<=': '>', '>': '<=', '>=': '<', other: 'other' } as const;
const MIRRORED = { ...NEGATED, '=': '=', '<>': '<>', '<': '>', '<=': '>=', '>': '<', '>=': '<=' } as const;
type Operator = keyof typeof NEGATED;

export interface Test {
  column: string;
  operator: Operator;
  /** What it is compared with; null for anything but constants, such as a parameter or the clock. */
  values: StatusValue[] | null;
  /** Something is added or subtracted, as in `locked_at < now() - timeout`. */
  hasOffset: boolean;
}

/** Tests that all have to hold. A row meets a condition by meeting one of its branches. */
export type Branch = Test[];

export interface Claim {
  branches: Branch[];
  /** What it writes. An offset, as in `tries + 1` or `now() + lease`, moves the column forward. */
  sets: Test[];
  deletes: boolean;
  mentionsUtc: boolean;
}

/** A token, or what stands in a pair of brackets. */
type Term = string | Term[];

interface Scope {
  columns: string[];
  /** The table's name and its alias. */
  names: Term[];
}

const MOST_BRANCHES = 64;
const DEEPEST = 50;
const END_OF_WHERE = /^(order|group|limit|fetch|offset|for|returning|into|loop)$/;

function termsOf(sql: string | null): Term[] {
  const open: Term[][] = [[]];
  for (const token of allTokensOf(sql)) {
    const inner: Term[] = [];
    if (token === ')') open.length = Math.max(1, open.length - 1);
    else open.at(-1)?.push(token === '(' ? inner : token);
    if (token === '(' && open.push(inner) > DEEPEST) return [];
  }
  return open[0] as Term[];
}

const flat = (terms: Term[]): string[] => terms.flatMap((term) => (Array.isArray(term) ? flat(term) : term));

/** A word inside CASE, and the AND of a BETWEEN, do not split. */
function split(terms: Term[], word: string): Term[][] {
  const parts: Term[][] = [[]];
  let [cases, isRange] = [0, false];
  for (const term of terms) {
    cases = Math.max(0, cases + Number(term === 'case') - Number(term === 'end'));
    if (term === word && cases === 0 && !(isRange && word === 'and')) parts.push([]);
    else parts.at(-1)?.push(term);
    isRange = term === 'between' || (isRange && term !== 'and');
  }
  return parts;
}

/** From after `word` until the first word that `end` matches. */
function clause(terms: Term[], word: string, end: RegExp): Term[] {
  const rest = terms.includes(word) ? terms.slice(terms.indexOf(word) + 1) : [];
  const last = rest.findIndex((term) => typeof term === 'string' && end.test(term));
  return last < 0 ? rest : rest.slice(0, last);
}

function columnsIn(terms: Term[], scope: Scope): string[] {
  return terms.flatMap((term, at) => {
    if (Array.isArray(term)) return columnsIn(term, scope);
    const isOwn = terms[at - 1] !== '.' || scope.names.includes(terms[at - 2] as Term);
    return scope.columns.includes(term) && isOwn && terms[at + 1] !== '.' ? term : [];
  });
}

function constantsIn(terms: Term[]): StatusValue[] | null {
  const tokens = flat(terms).filter((token) => !/^(,|any|all|array|cast)$/.test(token));
  const values = tokens.slice(0, tokens.includes('as') ? tokens.indexOf('as') : undefined).flatMap((token) => {
    const text = constantOf(token);
    return token === 'null' ? null : (/^\{(.+)\}$/.exec(text ?? '')?.[1]?.split(',') ?? text);
  });
  return values.length > 0 && values.every((value) => value !== undefined) ? values : null;
}

/** One comparison, or a bare flag. Further columns in it are tested in some other way. */
function testsOf(terms: Term[], scope: Scope): Test[] {
  const at = terms.findIndex((term) => typeof term === 'string' && /^([<>=!~]+|is|in)$/.test(term));
  const word = at < 0 ? '=' : (terms[at] as string);
  const isNegated = word === '!=' || terms.includes('not') !== terms.includes('distinct');
  const side = (some: Term[]) => some.filter((term) => !/^(not|distinct|from)$/.test(String(term)));
  const [left, right] = at < 0 ? [side(terms), ['true']] : [side(terms.slice(0, at)), side(terms.slice(at + 1))];
  const isMirrored = columnsIn(left, scope).length === 0;
  const [column, ...others] = new Set(columnsIn([left, right], scope));
  if (column === undefined) return [];
  const isFlag = flat(left).at(-1) === column || left[0] === 'coalesce';
  let operator: Operator = /^(is|in|!=)$/.test(word) ? '=' : word in NEGATED ? (word as Operator) : 'other';
  if ((at < 0 && !isFlag) || terms.includes('case')) operator = 'other';
  if (isMirrored) operator = MIRRORED[operator];
  const hasOffset = flat(terms).some((token) => token === '+' || token === '-');
  const values = operator === 'other' ? null : constantsIn(isMirrored ? left : right);
  return [
    { column, operator: isNegated ? NEGATED[operator] : operator, values, hasOffset },
    ...others.map((other): Test => ({ column: other, operator: 'other', values: null, hasOffset })),
  ];
}

function branchesOf(terms: Term[], scope: Scope): Branch[] {
  const [ors, ands] = [split(terms, 'or'), split(terms, 'and')];
  if (ors.length > 1) return ors.flatMap((each) => branchesOf(each, scope));
  if (ands.length > 1) {
    return ands
      .map((each) => branchesOf(each, scope))
      .reduce((all, next) => all.flatMap((a) => next.map((b) => [...a, ...b])).slice(0, MOST_BRANCHES));
  }
  const [first, second] = terms;
  if (Array.isArray(first) && terms.length === 1) return branchesOf(first, scope);
  const [test] = testsOf(terms, scope);
  if (first === 'coalesce' && test && isUpperBound(test)) return [[test], [{ ...test, operator: '=', values: [null] }]];
  if (first !== 'not' || !Array.isArray(second) || terms.length > 2) return [testsOf(terms, scope)];
  const tests = branchesOf(second, scope).flat();
  return [tests.map((each) => ({ ...each, operator: tests.length === 1 ? NEGATED[each.operator] : 'other' }))];
}

export function branchesIn(predicate: string | null, columns: string[]): Branch[] {
  return branchesOf(termsOf(predicate), { columns, names: [] });
}

/** The statement and the queries inside it, except those that only ask whether some other row exists. */
function queriesIn(terms: Term[]): Term[][] {
  const inner = terms.flatMap((term, at) => (Array.isArray(term) && terms[at - 1] !== 'exists' ? queriesIn(term) : []));
  return [...split(terms, 'union'), ...inner];
}

/** The statements in `text` that lock or change a few rows of the table, which they do not name by key. */
export function claimsIn(text: string, table: string, columns: string[], key: string[]): Claim[] {
  const statements = split(termsOf(text), ';').map((terms) => ({
    tokens: flat(terms),
    queries: queriesIn(terms).filter((query) =>
      clause(query, query.includes('set') ? 'update' : 'from', /^(where|set)$/).includes(table),
    ),
  }));
  const scopeOf = (query: Term[]): Scope => {
    const aliases = query.flatMap((term, at) =>
      term === table ? [query[at + (query[at + 1] === 'as' ? 2 : 1)] ?? ''] : [],
    );
    return { columns, names: [table, ...aliases] };
  };
  const isByKey = (branch: Branch) =>
    key.every((name) => branch.some(({ column, operator }) => column === name && operator === '='));
  const locks = (query: Term[]) => query.includes('for') && query.lastIndexOf('update') > query.indexOf('for');

  return statements.flatMap(({ tokens, queries }, place) => {
    const searches = queries
      .filter((query) => ['limit', 'fetch', 'skip'].some((word) => query.includes(word)))
      .map((query) => ({ query, branches: branchesOf(clause(query, 'where', END_OF_WHERE), scopeOf(query)) }))
      .filter(({ branches }) => !branches.some(isByKey));
    const locking = searches.filter(({ query }) => locks(query));
    const deletes = queries.some((query) => query.includes('delete'));
    const writes = (query: Term[]) => query.includes('set');
    const takes =
      locking.length > 0 || deletes || queries.some(writes) || tokens.some((token) => /advisory/.test(token));
    if (searches.length === 0 || !takes) return [];
    // A function may lock the row in one statement and change it in a later one.
    const update =
      statements
        .slice(place)
        .flatMap((each) => each.queries)
        .find(writes) ?? [];
    const assignments = split(clause(update, 'set', /^(from|where|returning)$/), ',');
    return {
      branches: (locking.length > 0 ? locking : searches).flatMap(({ branches }) => branches),
      sets: assignments.flatMap((terms) => testsOf(terms, scopeOf(update)).slice(0, 1)),
      deletes,
      mentionsUtc: tokens.some((token) => /^'utc'$/i.test(token)),
    };
  });
}

type Named = { name: string } | undefined;

export const testsOn = (tests: Test[], column: Named) => tests.filter((test) => test.column === column?.name);

/** Whether there are branches, and each has such a test of the column. */
export function requires(branches: Branch[], column: Named, fits: (test: Test) => unknown = () => true): boolean {
  return branches.length > 0 && branches.every((branch) => testsOn(branch, column).some(fits));
}

/** Whether the branch lets this value of the column through. Undefined if it does not say, or not by constants. */
export function accepts(branch: Branch, column: Named, value: StatusValue): boolean | undefined {
  const comparisons = testsOn(branch, column).filter(({ operator }) => operator !== 'other');
  const answers = comparisons.map(({ operator, values }) => {
    if (!values) return undefined;
    if (operator === '=' || operator === '<>')
      return values.includes(value) ? operator === '=' : operator === '<>' && value !== null;
    const above = Number(value ?? Number.NaN) - Number(values[0]);
    if (Number.isNaN(above)) return undefined;
    return above === 0 ? operator.endsWith('=') : above > 0 === operator.startsWith('>');
  });
  if (answers.includes(false)) return false;
  return answers.length > 0 && !answers.includes(undefined) ? true : undefined;
}

export const isUpperBound = ({ operator }: Test) => operator === '<' || operator === '<=';

/** As in IS NULL, NOT or = 0. */
export const wantsUnset = ({ operator, values }: Test) =>
  operator === '='
    ? values?.every((value) => value === null || /^(false|f|0|)$/.test(value))
    : operator === '<>' && values?.includes('true');

/** The count at which a row is left out, as 5 is by `attempts < 5`. */
export function limitIn(branches: Branch[], column: Named): number | undefined {
  const bound = testsOn(branches.flat(), column).find((test) => isUpperBound(test) && test.values && !test.hasOffset);
  return (bound && Number(bound.values?.[0]) + Number(bound.operator === '<=')) || undefined;
}
