import type { ComponentType } from 'react';
import type { Frame } from '../../../shared/contract/frame.ts';
import { DetailsTab } from '../details/DetailsTab.tsx';
import { LabTab } from '../lab/LabTab.tsx';

interface PanelTab {
  id: string;
  title: string;
  Content: ComponentType<{ frame: Frame }>;
  offered?(frame: Frame): boolean;
}

export const PANEL_TABS: PanelTab[] = [
  { id: 'details', title: 'Details', Content: DetailsTab },
  { id: 'lab', title: 'Lab', Content: LabTab, offered: (frame) => frame.lab !== null },
];
