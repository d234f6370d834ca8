import { Check, Copy, X } from 'lucide-react';
import { useState } from 'react';
import { IconButton } from './IconButton.tsx';

export function CopyButton({ what, text }: { what: string; text: string }) {
  const [result, setResult] = useState<'copied' | 'refused' | null>(null);
  async function copy() {
    setResult(
      await navigator.clipboard.writeText(text).then(
        () => 'copied' as const,
        () => 'refused' as const,
      ),
    );
    setTimeout(() => setResult(null), 1500);
  }
  if (result === 'refused') return <IconButton icon={X} label="The clipboard is not available" onClick={copy} />;
  return <IconButton icon={result ? Check : Copy} label={result ? 'Copied' : `Copy ${what}`} onClick={copy} />;
}

export function Snippet({ what, text }: { what: string; text: string }) {
  return (
    <div className="snippet">
      <pre>{text}</pre>
      <CopyButton what={what} text={text} />
    </div>
  );
}
