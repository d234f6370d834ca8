// Small tables in the shapes that public programs use, with the states that each program's own claim implies.
// A third item, `unknown`, marks a row whose state the table cannot show.
// A `doubted` table is not taken for a queue.
// `fields` names the column that each of the profile's fields should read.
import { expect, test } from 'vitest';
import { FIFTH } from './public-shapes/fifth.ts';
import { FIRST } from './public-shapes/first.ts';
import { FOURTH } from './public-shapes/fourth.ts';
import { SECOND } from './public-shapes/second.ts';
import { THIRD } from './public-shapes/third.ts';
import { databaseWith, IN_UTC } from './query.ts';
import { readShape } from './read-shape.ts';

test.each(Object.entries({ FIRST, SECOND, THIRD, FOURTH, FIFTH }))(
  'the %s shapes are found, and each row has the state that the table shows',
  async (_, shapes) => {
    const database = await databaseWith(IN_UTC);
    for (const [source, shape] of Object.entries(shapes)) {
      const { found, states, disagree, profile } = await readShape(database, source, shape);
      const fields = Object.keys(shape.fields).map((field) => [field, /j\."(\w+)"/.exec(profile.fields[field])?.[1]]);
      expect.soft({ found, states, disagree, fields: Object.fromEntries(fields) }, source).toEqual({
        found: !shape.doubted,
        states: shape.rows.map(([state, , unknown]) => (unknown ? 'unknown' : state)),
        disagree: [],
        fields: shape.fields,
      });
    }
  },
);
