// How far each list was scrolled, so that coming back from a session finds the place.

import { useLayoutEffect } from "react";

const places = new Map<string, number>();
let drawn = "";

/** While another list loads, the page shrinks and scrolls by itself. */
export const notePlace = (page: Element) => drawn === location.hash && places.set(drawn, page.scrollTop);

export function usePlace(isLoaded: boolean) {
  const { hash } = location;
  useLayoutEffect(() => {
    drawn = isLoaded ? hash : "";
    if (isLoaded) document.querySelector("main")?.scrollTo(0, places.get(hash) ?? 0);
  }, [isLoaded, hash]);
}
