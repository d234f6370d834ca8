import { BellRing, CircleDot, Database, Film, FlaskConical, Plus, TriangleAlert, X } from 'lucide-react';
import { request, useLink } from '../../transport/client.ts';
import { Tabs } from '../../ui/Tabs.tsx';
import { ConnectionLabel } from '../connect/ConnectionLabel.tsx';
import { Glossary } from '../help/Glossary.tsx';
import { KeyList } from '../help/KeyList.tsx';
import { useDesktopMenu } from '../menu/use-desktop-menu.ts';
import { PreferenceButtons } from '../preferences/PreferenceButtons.tsx';
import { SessionButtons } from '../recording/SessionButtons.tsx';
import { CONNECT_TAB, showTab, useApp } from './store.ts';

export function TitleBar() {
  useDesktopMenu();
  const { state, tab } = useApp();
  const failure = useLink((link) => link.failure);
  const sessions = failure ? [] : (state?.sessions ?? []);
  const current = sessions.find((session) => session.sessionId === tab);
  const tabs = sessions.map(({ sessionId, title, lab, label, replay, recorder }) => ({
    id: sessionId,
    content: (
      <>
        {label ? (
          <ConnectionLabel label={label} title={title} />
        ) : (
          <>
            {lab ? <FlaskConical /> : replay ? <Film role="img" aria-label="Recording:" /> : <Database />}
            <span className="clip">{title}</span>
          </>
        )}
        {recorder === 'on' && <CircleDot role="img" aria-label="being recorded" />}
        {recorder === 'failed' && (
          <span className="word danger" title="The recording failed">
            <TriangleAlert />
            not recording
          </span>
        )}
      </>
    ),
  }));
  return (
    <header className="title-bar">
      <h1 title={state ? `Doorbell ${state.version}` : undefined}>
        <BellRing />
        Doorbell
      </h1>
      {tabs.length > 0 && (
        <Tabs
          label="Sessions"
          tabs={[
            ...tabs,
            {
              id: CONNECT_TAB,
              content: (
                <>
                  <Plus />
                  New session
                </>
              ),
            },
          ]}
          active={tab}
          onChange={showTab}
        />
      )}
      <span className="push" />
      {current && !current.question && <SessionButtons key={tab} session={current} />}
      {current && (
        <button
          type="button"
          className="quiet"
          aria-label="Close session"
          title="Close session"
          onClick={() => request('session.close', { sessionId: tab })}
        >
          <X />
          <span className="roomy">Close session</span>
        </button>
      )}
      <PreferenceButtons />
      <Glossary />
      <KeyList />
    </header>
  );
}
