import { useVirtualizer } from "@tanstack/react-virtual";
import { memo, type ReactNode, useLayoutEffect, useRef } from "react";

interface Props<T> {
  label: string;
  rows: T[];
  rowHeight: number;
  /** The row to bring into view, or -1. */
  current: number;
  /** Whether to stay at the end as rows are added, if the reader is there. */
  follow?: boolean;
  children: (row: T, place: number) => ReactNode;
}

function Drawn<T>({ draw, row, place }: { draw: Props<T>["children"]; row: T; place: number }) {
  return draw(row, place);
}

/** Scrolling draws only the rows that come into view. */
const Row = memo(Drawn) as typeof Drawn;

/** A list that draws only the rows in view, so that its length does not matter. */
export function Windowed<T>({ label, rows, rowHeight, current, follow, children }: Props<T>) {
  const frame = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => frame.current,
    estimateSize: () => rowHeight,
    overscan: 8,
  });
  // Rows change height as they are measured and as claims arrive, so the place is held until the reader moves.
  const reader = useRef({ hasMoved: false, isAtEnd: true, clicked: -1 });
  useLayoutEffect(() => void (reader.current.hasMoved = reader.current.clicked === current), [current, rows.length]);
  const height = list.getTotalSize();
  useLayoutEffect(() => {
    const pane = frame.current;
    const row = list.measurementsCache[current];
    if (pane && follow && reader.current.isAtEnd) pane.scrollTop = pane.scrollHeight;
    if (!pane || !row || reader.current.hasMoved) return;
    const room = Math.max(0, pane.clientHeight - row.size);
    const offset = row.start - pane.scrollTop;
    if (offset < -1 || offset > room + 1) pane.scrollTop = row.start - room / 2;
  }, [list, current, follow, height, rows.length]);
  const moved = (clicked = current) => Object.assign(reader.current, { hasMoved: true, clicked });
  return (
    <div
      ref={frame}
      className="windowed"
      role="region"
      aria-label={label}
      tabIndex={0}
      onWheel={() => moved()}
      onTouchMove={() => moved()}
      onKeyDown={({ key }) => /^(Arrow|Page|Home|End)/.test(key) && moved()}
      onPointerDown={({ target }) =>
        moved(Number((target as Element).closest<HTMLElement>("[data-index]")?.dataset.index ?? current))
      }
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        if (reader.current.hasMoved) reader.current.isAtEnd = scrollHeight - scrollTop - clientHeight < 2 * rowHeight;
      }}
    >
      <div style={{ height }}>
        {list.getVirtualItems().map(({ index, key, start }) => (
          <div key={key} data-index={index} ref={list.measureElement} style={{ top: start }}>
            <Row draw={children} row={rows[index] as T} place={index} />
          </div>
        ))}
      </div>
    </div>
  );
}
