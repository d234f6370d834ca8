/**
 * The lives of Doorbell's listener. Each was subscribed from `from` at the latest, and had read every hint that was
 * committed before `provenAt`. It could hear nothing from before `notBefore`, nor after `lostAt`.
 */
export function registrationsIn(notes) {
  const lives = [];
  let notBefore = 0;
  for (const note of notes) {
    const life = lives.at(-1);
    if (note.type === 'registered')
      lives.push({ notBefore, from: note.at + 1, provenAt: note.at, lostAt: Infinity, hints: [] });
    if (note.type === 'heartbeat') life.provenAt = note.askedAt;
    if (note.type === 'hint') life.hints.push(note);
    if (note.phase === 'registering') notBefore = note.at;
    if (note.phase === 'lost' && life) life.lostAt = Math.min(life.lostAt, note.at + 1);
  }
  return lives;
}
