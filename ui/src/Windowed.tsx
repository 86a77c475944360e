import { useVirtualizer } from "@tanstack/react-virtual";
import { memo, type ReactNode, useEffect, useLayoutEffect, useRef } from "react";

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
  const atEnd = useRef(true);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => frame.current,
    estimateSize: () => rowHeight,
    overscan: 8,
  });
  useEffect(() => {
    const { startIndex = 0, endIndex = -1 } = list.range ?? {};
    if (current >= 0 && (current <= startIndex || current >= endIndex))
      list.scrollToIndex(current, { align: "center" });
  }, [list, current]);
  useLayoutEffect(() => {
    if (follow && atEnd.current) list.scrollToIndex(rows.length - 1, { align: "end" });
  }, [list, follow, rows.length]);
  return (
    <div
      ref={frame}
      className="windowed"
      role="region"
      aria-label={label}
      tabIndex={0}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) =>
        (atEnd.current = scrollHeight - scrollTop - clientHeight < 2 * rowHeight)
      }
    >
      <div style={{ height: list.getTotalSize() }}>
        {list.getVirtualItems().map(({ index, key, start }) => (
          <div key={key} data-index={index} ref={list.measureElement} style={{ top: start }}>
            <Row draw={children} row={rows[index] as T} place={index} />
          </div>
        ))}
      </div>
    </div>
  );
}
