// A reply as Markdown. Only the elements named here are made, so no link, image or tag in it can load or run anything.

import type { Nodes } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmTableFromMarkdown } from "mdast-util-gfm-table";
import { gfmTable } from "micromark-extension-gfm-table";
import { createElement, Fragment, type ReactNode, useMemo } from "react";

/** Draws a piece of plain text, which begins at this offset in the source. */
export type Pen = (text: string, offset: number) => ReactNode;

const ELEMENTS: Partial<Record<Nodes["type"], string>> = {
  paragraph: "p",
  heading: "h4",
  blockquote: "blockquote",
  listItem: "li",
  emphasis: "em",
  strong: "strong",
  tableRow: "tr",
  tableCell: "td",
  thematicBreak: "hr",
  break: "br",
};
const DEEPEST = 24;
/** Some inputs take the parser quadratic time. */
const LONGEST_PARSED = 12_000;

function parsed(text: string) {
  try {
    const options = { extensions: [gfmTable()], mdastExtensions: [gfmTableFromMarkdown()] };
    return text.length > LONGEST_PARSED ? undefined : fromMarkdown(text, options);
  } catch {
    return undefined; // Nested beyond the stack.
  }
}

export function Markdown({ text, pen }: { text: string; pen: Pen }) {
  const tree = useMemo(() => parsed(text), [text]);
  function draw(node: Nodes, depth: number): ReactNode {
    const [start = 0, end = 0] = [node.position?.start.offset, node.position?.end.offset];
    const asWritten = () => pen(text.slice(start, end), start);
    if (depth > DEEPEST) return asWritten();
    const inside = "children" in node ? node.children.map((child) => draw(child, depth + 1)) : [];
    switch (node.type) {
      case "root":
        return createElement(Fragment, null, ...inside);
      case "text":
        return pen(node.value, start);
      case "inlineCode":
        return <code>{pen(node.value, start + 1)}</code>;
      case "code":
        return <pre>{node.value}</pre>;
      case "list":
        return createElement(node.ordered ? "ol" : "ul", { start: node.start ?? undefined }, ...inside);
      case "table":
        return <table>{createElement("tbody", null, ...inside)}</table>;
      case "link":
        return createElement("u", { title: node.url }, ...inside);
    }
    const element = ELEMENTS[node.type];
    return element ? createElement(element, null, ...inside) : asWritten();
  }
  return <div className="markdown">{tree ? draw(tree, 0) : <p>{pen(text, 0)}</p>}</div>;
}
