/**
 * Resolves to the name that the file was saved under, or to null if it was not. A browser does not tell, and shows a
 * failure itself, as the desktop app does.
 */
export function download(name: string, content: BlobPart, type = 'text/plain'): Promise<string | null> {
  const href = URL.createObjectURL(new Blob([content], { type }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  URL.revokeObjectURL(href);
  const desktop = window.doorbell;
  if (!desktop) return Promise.resolve(name);
  return new Promise((resolve) => {
    const stopListening = desktop.onCommand((command) => {
      if (command.type !== 'download-ended' || command.url !== href) return;
      stopListening();
      resolve(command.savedAs);
    });
  });
}
