import type { OpenSession } from '../../shared/contract/requests.ts';

type Named = Pick<OpenSession, 'title' | 'label' | 'database' | 'table'>;

/** Short names that differ: the connection's or the database's, then the table where that tells two apart, or a number. */
export function tabNames(sessions: Named[]): string[] {
  const nameOf = ({ label, database, title }: Named) => label?.name ?? database ?? title;
  const names = sessions.map((session) => {
    const table = session.table?.replace(/^public\./, '');
    const differs = sessions.some((other) => nameOf(other) === nameOf(session) && other.table !== session.table);
    return differs && table ? `${table} · ${nameOf(session)}` : nameOf(session);
  });
  // The number goes first, since a narrow tab cuts the end.
  return names.map((name, index) => {
    const earlier = names.slice(0, index).filter((other) => other === name).length;
    return earlier === 0 ? name : `(${earlier + 1}) ${name}`;
  });
}
