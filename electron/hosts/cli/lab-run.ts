import { Session } from '../../engine/session/session.ts';
import { chooseExperiments } from '../../tools/lab/experiments/catalogue.ts';
import { Lab } from '../../tools/lab/lab.ts';
import { EXIT } from './exit-status.ts';
import { labReport } from './output/lab-report.ts';
import { printAnswer } from './output/print-answer.ts';
import { tellProgress } from './output/progress.ts';
import { ask } from './session.ts';

export async function labRun(names: string[], { json }: { json?: boolean }): Promise<void> {
  const chosen = chooseExperiments(names).map(({ name }) => name);
  tellProgress('Starting a disposable PostgreSQL…');
  const lab = await Lab.start();
  const session = new Session(lab.sessionOptions);
  lab.attach(session);
  let announced: string | undefined;
  lab.scenarios.onChange(({ progress }) => {
    if (!progress || progress.name === announced) return;
    announced = progress.name;
    tellProgress(`Measuring ${announced} (${chosen.indexOf(announced) + 1} of ${chosen.length})…`);
  });
  const experiments = await ask(session, () => lab.scenarios.measure(chosen)).finally(() => lab.stop());
  const { serverVersion } = session.info;
  await printAnswer({ serverVersion, experiments }, json, (paint) => labReport(experiments, serverVersion, paint));
  if (experiments.some(({ runs, passed }) => passed < runs)) process.exitCode = EXIT.failed;
}
