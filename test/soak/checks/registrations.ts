/**
 * The lives of Doorbell's listener. Each was subscribed from `from` at the latest, and had read every hint that was
 * committed before `provenAt`. It could hear nothing from before `notBefore`, nor after `lostAt`.
 */
export function registrationsIn(notes) {
  const lives = [];
  let opening;
  for (const note of notes) {
    const life = lives.at(-1);
    if (note.phase === 'registering') opening = { notBefore: note.at, lostAt: Infinity, hints: [] };
    if (note.type === 'registered') lives.push({ ...opening, from: note.at + 1, provenAt: note.at });
    if (note.type === 'heartbeat') life.provenAt = note.askedAt;
    // The first hints may come just ahead of the answer to LISTEN.
    if (note.type === 'hint') opening.hints.push(note);
    if (note.phase === 'lost' && life) life.lostAt = Math.min(life.lostAt, note.at + 1);
  }
  return lives;
}
