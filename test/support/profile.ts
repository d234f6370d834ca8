/** The least that a profile file holds. Tests add to it, or replace a part. */
export const SMALL_PROFILE = {
  version: 1,
  name: 'jobs',
  table: { schema: 'public', name: 'jobs' },
  key: { column: 'id', type: 'integer' },
  state: 'j.status',
  claimable: "j.status = 'pending'",
  order: 'j.id',
};
