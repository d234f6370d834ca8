import type { ComponentType } from 'react';
import type { Frame } from '../../../shared/contract/frame.ts';
import { BrowseTab } from '../browse/BrowseTab.tsx';
import { DetailsTab } from '../details/DetailsTab.tsx';
import { FindingsCount, FindingsTab } from '../findings/FindingsTab.tsx';
import { LabTab } from '../lab/LabTab.tsx';
import { ScenariosTab } from '../scenarios/ScenariosTab.tsx';
import { StepperCount, StepperTab } from '../stepper/StepperTab.tsx';
import { WorkersTab } from '../workers/WorkersTab.tsx';

interface PanelTab {
  id: string;
  title: string;
  Content: ComponentType<{ frame: Frame }>;
  Count?: ComponentType;
  offered?(frame: Frame): boolean;
}

const isLive = (frame: Frame) => frame.replay === null;

export const PANEL_TABS: PanelTab[] = [
  { id: 'details', title: 'Details', Content: DetailsTab },
  { id: 'browse', title: 'Browse', Content: BrowseTab, offered: isLive },
  { id: 'findings', title: 'Findings', Content: FindingsTab, Count: FindingsCount },
  { id: 'workers', title: 'Workers', Content: WorkersTab },
  { id: 'stepper', title: 'Stepper', Content: StepperTab, Count: StepperCount, offered: isLive },
  { id: 'lab', title: 'Lab', Content: LabTab, offered: (frame) => frame.lab !== null },
  { id: 'scenarios', title: 'Scenarios', Content: ScenariosTab, offered: (frame) => frame.lab !== null },
];
