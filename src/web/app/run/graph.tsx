import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { RunView, TaskView } from "../../../views/views.ts";
import { taskLink } from "../data/route.ts";
import { Missing } from "../ui/states.tsx";
import { Mark, statusIn, toneOf } from "../ui/status.tsx";
import { Lines } from "./lines.tsx";
import { usePlaced } from "./placed.ts";
import { type Box, NODE } from "./shape.ts";
import { taskLine } from "./task-line.ts";

const PHONE_WIDTH = 700;
/** Boxes this near the screen are drawn too, and scrolling draws again only this often. */
const NEAR = 300;
const ZOOM = { least: 0.4, leastFitted: 0.8, most: 1.4, step: 0.15 };

export function PlanGraph({ run }: { run: RunView }): VNode {
  const scroller = useRef<HTMLDivElement>(null);
  const [screen, setScreen] = useState({ width: 0, height: 0 });
  const [left, setLeft] = useState(0);
  const [top, setTop] = useState(0);
  const [chosenZoom, setZoom] = useState<number | null>(null);
  useLayoutEffect(() => {
    const element = scroller.current as HTMLElement;
    const observer = new ResizeObserver(() =>
      setScreen({ width: element.offsetWidth, height: element.offsetHeight }),
    );
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  const downward = screen.width < PHONE_WIDTH;
  const shape = useMemo(
    () => run.tasks.map(({ id, parent, after }) => ({ id, parent, after })),
    [run],
  );
  const tasks = useMemo(() => new Map(run.tasks.map((task) => [task.id, task])), [run]);
  const { data: placed, error } = usePlaced({ tasks: shape, width: screen.width, downward });
  const zoom =
    chosenZoom ?? Math.max(ZOOM.leastFitted, Math.min(1, screen.width / (placed?.width ?? 1)));
  useLayoutEffect(() => {
    const root = placed?.boxes[0];
    if (!root) return;
    const [x, y] = [root.x + NODE.width / 2, root.y + NODE.height / 2];
    scroller.current?.scrollTo(x * zoom - screen.width / 2, y * zoom - screen.height / 2);
  }, [placed === null]);
  const zoomBy = (step: number): void => {
    const element = scroller.current as HTMLElement;
    const next = Math.min(ZOOM.most, Math.max(ZOOM.least, zoom + step));
    const kept = (start: number, size: number): number =>
      ((start + size / 2) * next) / zoom - size / 2;
    const [x, y] = [kept(element.scrollLeft, screen.width), kept(element.scrollTop, screen.height)];
    setZoom(next);
    requestAnimationFrame(() => element.scrollTo(x, y));
  };
  const isNear = ({ x, y }: Box): boolean =>
    x * zoom > left - 2 * NEAR &&
    x * zoom < left + screen.width + 2 * NEAR &&
    y * zoom > top - NEAR &&
    y * zoom < top + screen.height + 2 * NEAR;
  const scrolled = ({ scrollLeft, scrollTop }: HTMLElement): void => {
    setLeft(scrollLeft - (scrollLeft % NEAR));
    setTop(scrollTop - (scrollTop % NEAR));
  };
  return (
    <div class="graph">
      <div ref={scroller} class="scroll" onScroll={(event) => scrolled(event.currentTarget)}>
        {placed === null ? (
          <Missing what="the plan" error={error} />
        ) : (
          <div
            class="extent"
            style={{
              width: `${Math.floor(placed.width * zoom)}px`,
              height: `${placed.height * zoom}px`,
            }}
          >
            <div class="drawing" style={{ transform: `scale(${zoom})` }}>
              <Lines placed={placed} downward={downward} />
              {placed.boxes.filter(isNear).map((box) => {
                const task = tasks.get(box.id);
                return task && <TaskBox key={box.id} run={run} task={task} box={box} />;
              })}
            </div>
          </div>
        )}
      </div>
      <div class="zoom line">
        <button type="button" aria-label="Zoom out" onClick={() => zoomBy(-ZOOM.step)}>
          −
        </button>
        <button type="button" aria-label="Zoom in" onClick={() => zoomBy(ZOOM.step)}>
          +
        </button>
      </div>
    </div>
  );
}

function TaskBox({ run, task, box }: { run: RunView; task: TaskView; box: Box }): VNode {
  const status = statusIn(run, task);
  const style = {
    left: `${box.x}px`,
    top: `${box.y}px`,
    width: `${NODE.width}px`,
    height: `${NODE.height}px`,
  };
  return (
    <a
      class={`node ${toneOf(status)}`}
      href={taskLink(run.run, task.id)}
      title={task.title}
      style={style}
    >
      <span class="line">
        <Mark status={status} />
        <span class="cut strong">{task.title}</span>
      </span>
      <span class="cut muted small">
        {task.id} · {taskLine(task)}
      </span>
    </a>
  );
}
