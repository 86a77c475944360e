const CIRCLE = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5";
const SHIELD = "M8 1.5l5.5 2v4c0 3.3-2.2 5.8-5.5 7c-3.3-1.2-5.5-3.7-5.5-7v-4z";

const PATHS = {
  bad: "M5.4 1.75h5.2l3.65 3.65v5.2l-3.65 3.65h-5.2l-3.65-3.65v-5.2zM8 4.75v3.75M8 11v.1",
  warn: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1",
  good: "M3 8.5l3.25 3.25l6.75-7.5",
  quiet: `${CIRCLE}M8 7.5v3.5M8 5v.1`,
  plain: `${CIRCLE}M8 4.75v3.25l2 1.5`,
  same: "M4 6h8M4 10h8",
  different: "M4 6h8M4 10h8M10 3l-4 10",
  added: "M4 8h8M8 4v8",
  removed: "M4 8h8",
  cross: "M4 4l8 8M12 4l-8 8",
  question: `${CIRCLE}M6.2 6.3a1.85 1.85 0 1 1 1.8 2.2v.4M8 11.2v.1`,
  target: `${CIRCLE}M8 5.5a2.5 2.5 0 1 0 0 5a2.5 2.5 0 0 0 0-5`,
  search: "M7 2.25a4.75 4.75 0 1 0 0 9.5a4.75 4.75 0 0 0 0-9.5M10.5 10.5l3.5 3.5",
  theme: `${CIRCLE}M8 1.75v12.5M8 5h5M8 8h6M8 11h5`,
  shield: SHIELD,
  sealed: `${SHIELD}M5.6 7.8l1.7 1.7l3.2-3.4`,
  download: "M8 2v8M4.5 7l3.5 3.5l3.5-3.5M2.5 13.5h11",
  compare: "M2 3h4.5v10h-4.5zM9.5 3h4.5v10h-4.5z",
  play: "M5 3l8 5l-8 5z",
  pause: "M5.5 3v10M10.5 3v10",
  back: "M10 3.5l-4.5 4.5l4.5 4.5",
  forward: "M6 3.5l4.5 4.5l-4.5 4.5",
  flag: "M3.5 14v-11.5h9l-2 3l2 3h-9",
  user: "M8 2.25a2.75 2.75 0 1 0 0 5.5a2.75 2.75 0 0 0 0-5.5M2.75 14c.5-5 10-5 10.5 0",
  reply: "M2 3h12v8h-6.5l-3 2.75v-2.75h-2.5z",
  tool: "M3 4.5l3.5 3.5l-3.5 3.5M8.5 12h4.5",
  result: "M3.5 3v6h9M10 6l3 3l-3 3",
  model: "M8 2l1.6 4.4l4.4 1.6l-4.4 1.6l-1.6 4.4l-1.6-4.4l-4.4-1.6l4.4-1.6z",
  context: "M3.5 1.75h6l3 3v9.5h-9zM6 8h4M6 11h4",
  other: "M4 8h.1M8 8h.1M12 8h.1",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg className="icon" viewBox="0 0 16 16" aria-hidden>
      <path d={PATHS[name]} />
    </svg>
  );
}
