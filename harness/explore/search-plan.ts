import type { Start } from './driver/variation-search.ts';
import type { Bounds } from './model/state.ts';

export const STRATEGIES = ['systematic', 'random', 'plain'] as const;

export interface SearchPlan {
  bounds: Bounds;
  starts: readonly Start[];
  strategy: (typeof STRATEGIES)[number];
  budgetMs: number;
  pauseMs: number;
  seed: number;
}
