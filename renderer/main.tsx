import './ui/theme.css';
import './ui/controls.css';
import { createRoot } from 'react-dom/client';
import { App } from './app/App.tsx';
import { startApp } from './store/app.ts';

startApp();
const root = document.getElementById('root');
if (root) createRoot(root).render(<App />);
