import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

const AT_END_PX = 40;

interface Props {
  /** When this rises, rows were put above, and those on the screen keep their place. */
  pages: number;
  children: ComponentChildren;
}

/** Stays at the end as rows come, until the person scrolls up or opens something. */
export function Following({ pages, children }: Props): VNode {
  const scroller = useRef<HTMLDivElement>(null);
  const last = useRef({ top: 0, height: 0 });
  useLayoutEffect(() => {
    const element = scroller.current as HTMLElement;
    element.scrollTop = last.current.top + element.scrollHeight - last.current.height;
  }, [pages]);
  useLayoutEffect(() => {
    const element = scroller.current as HTMLElement;
    let isFollowing = true;
    const note = (): void => {
      last.current = { top: element.scrollTop, height: element.scrollHeight };
    };
    element.onscroll = (): void => {
      const { scrollTop, scrollHeight, clientHeight } = element;
      // The browser scrolls too, when rows change their height.
      const wentUp = scrollHeight === last.current.height && scrollTop < last.current.top;
      if (scrollHeight - scrollTop - clientHeight < AT_END_PX) isFollowing = true;
      else if (wentUp) isFollowing = false;
      note();
    };
    element.onclick = (): void => {
      isFollowing = element.scrollHeight === element.clientHeight;
    };
    const observer = new ResizeObserver(() => {
      if (isFollowing) element.scrollTop = element.scrollHeight;
      note();
    });
    observer.observe(element.children[0] as Element);
    return () => observer.disconnect();
  }, []);
  return (
    <div ref={scroller} class="scroll" tabIndex={0}>
      <div class="transcript">{children}</div>
    </div>
  );
}
