import './ui/theme.css';
import './ui/controls.css';
import { createRoot } from 'react-dom/client';
import { App } from './features/app/App.tsx';
import { startApp } from './features/app/store.ts';

startApp();
const root = document.getElementById('root');
if (root) createRoot(root).render(<App />);
