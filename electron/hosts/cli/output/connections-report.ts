import type { SavedConnection, Stage } from '../../../../shared/contract/connections.ts';
import { statusLabel } from './check-lines.ts';
import type { Paint } from './colour.ts';
import { printable } from './printable.ts';

export function connectionLines(connections: SavedConnection[], paint: Paint): string[] {
  const width = Math.max(...connections.map(({ name }) => printable(name).length));
  return connections.map(({ name, environment, route, queue, passive, hasPassword, hasPasswordCommand }) => {
    const notes = [
      route.ssh && `through ${route.ssh}`,
      queue.profile && `profile ${queue.profile}`,
      queue.table && `table ${queue.table}`,
      passive && 'passive',
      hasPasswordCommand ? 'password command' : hasPassword && 'stored password',
    ];
    return [
      paint('bold', printable(name).padEnd(width)),
      paint(environment === 'production' ? 'red' : 'plain', environment.padEnd('production'.length)),
      printable(route.connection ?? 'DATABASE_URL or PG*'),
      paint('dim', printable(notes.filter(Boolean).join(', '))),
    ]
      .join('  ')
      .trimEnd();
  });
}

export function stageLines(stages: Stage[], paint: Paint): string[] {
  return stages.map(({ name, status, detail }) => `${statusLabel(status, paint)}${name.padEnd(7)}${printable(detail)}`);
}
