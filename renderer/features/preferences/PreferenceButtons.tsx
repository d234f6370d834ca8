import { Clock, Monitor, Moon, Sun } from 'lucide-react';
import { useLayoutEffect } from 'react';
import { zoneName } from '../../ui/format.ts';
import { IconButton } from '../../ui/IconButton.tsx';
import { usePreferences } from './store.ts';

const THEMES = {
  system: { icon: Monitor, next: 'light' },
  light: { icon: Sun, next: 'dark' },
  dark: { icon: Moon, next: 'system' },
} as const;

export function PreferenceButtons() {
  const { theme, zone } = usePreferences();
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);
  return (
    <>
      <button
        type="button"
        className="quiet"
        title="Switch between local time and UTC"
        onClick={() => usePreferences.setState({ zone: zone === 'utc' ? 'local' : 'utc' })}
      >
        <Clock />
        {zoneName(zone)}
      </button>
      <IconButton
        icon={THEMES[theme].icon}
        label={`Theme: ${theme}`}
        onClick={() => usePreferences.setState({ theme: THEMES[theme].next })}
      />
    </>
  );
}
