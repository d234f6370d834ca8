import type { Input } from '../../../shared/contract/requests.ts';
import { parseKey } from '../../../shared/profiles/key.ts';
import { jobTimeline } from '../../../shared/view/details.ts';
import { withFewJobs } from '../../../shared/view/diagnosis.ts';
import { markText } from '../../../shared/workers/marks.ts';
import { diagnose } from '../../engine/why/doctor.ts';
import { explainJob } from '../../engine/why/explain-job.ts';
import type { Workspace } from './workspace.ts';

export function sessionHandlers(workspace: Workspace) {
  const sessionOf = (sessionId: string) => workspace.tab(sessionId).session;
  return {
    'session.close': ({ sessionId }: Input<'session.close'>) => workspace.closeSession(sessionId),
    'session.inspect': async ({ sessionId }: Input<'session.inspect'>) => {
      await sessionOf(sessionId).inspect();
    },
    'session.readPayloadsAsIds': ({ sessionId }: Input<'session.readPayloadsAsIds'>) => {
      sessionOf(sessionId).readPayloadsAsIds();
    },
    'channel.add': async ({ sessionId, channel }: Input<'channel.add'>) => {
      await sessionOf(sessionId).addChannel(channel);
    },
    'channel.drop': async ({ sessionId, channel }: Input<'channel.drop'>) => {
      await sessionOf(sessionId).dropChannel(channel);
    },
    'job.read': ({ sessionId, id }: Input<'job.read'>) => sessionOf(sessionId).readJob(id),
    'job.why': async ({ sessionId, id }: Input<'job.why'>) => {
      const session = sessionOf(sessionId);
      const why = await explainJob(session, id);
      const timeline = why.times && jobTimeline(why.times, why.wait, session.diagnosis);
      return { ...why, timeline, findings: why.findings.map(withFewJobs) };
    },
    'job.locate': ({ sessionId, id }: Input<'job.locate'>) => {
      const { profile, rows } = (workspace.replay(sessionId)?.state ?? sessionOf(sessionId)).ledger;
      const key = profile && parseKey(id, profile.key.type);
      return { order: rows.get(key ?? id)?.order ?? null };
    },
    'doctor.run': async ({ sessionId }: Input<'doctor.run'>) => (await diagnose(sessionOf(sessionId))).map(withFewJobs),
    'worker.mark': ({ sessionId, mark, marked }: Input<'worker.mark'>) => {
      const session = sessionOf(sessionId);
      const others = session.diagnosis.workers.marks.map(markText).filter((text) => text !== mark);
      session.markWorkers(marked ? [...others, mark] : others);
    },
  };
}
