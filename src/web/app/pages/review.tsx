import type { VNode } from "preact";
import type { Changes, RunView, TaskDetail } from "../../api.ts";
import { useLive } from "../data/live.ts";
import { api } from "../data/request.ts";
import { ChangedFiles } from "../review/changes.tsx";
import { ReceiptCard, shownEvidence, VerdictCard } from "../review/receipt.tsx";
import { SendComments } from "../review/send-comments.tsx";
import { Heading } from "../run/heading.tsx";
import { PullRequest } from "../run/pull-request.tsx";
import { Tries } from "../run/tries.tsx";
import { UnderWay } from "../task/under-way.tsx";
import { Decisions } from "../ui/decision.tsx";
import { Report } from "../ui/passage.tsx";
import { Missing } from "../ui/states.tsx";
import { RunPage } from "./run.tsx";

interface Props {
  run: string;
  id: string;
  scope: string | undefined;
}

/** That of `root` is the run's, and among tries, the chosen one's. */
export function ReviewPage({ run: name, id, scope = "all" }: Props): VNode {
  const { data: run, error } = useLive<RunView>(api`/runs/${name}`, "run");
  if (run === null) return <Missing what="the run" error={error} />;
  // The end of any run links here, and a question has only its answer to show.
  if (run.readOnly) return <RunPage id={name} />;
  const isAmongTries = id === "root" || run.tries.some(({ task }) => task === id);
  const standing = run.tries.length === 0 ? id : run.tries.find(({ chosen }) => chosen)?.task;
  const task = id === "root" ? standing : id;
  return (
    <>
      <Heading run={run} task={run.tasks.find((each) => each.id === id)} view="Review" />
      <Decisions run={run.run} task={id === "root" ? undefined : id} />
      {isAmongTries && <Tries run={run} shown={task} />}
      {task !== undefined && <Review key={task} run={run} id={id} task={task} scope={scope} />}
    </>
  );
}

function Review(props: { run: RunView; id: string; task: string; scope: string }): VNode {
  const { run, id, task, scope } = props;
  const path = api`/runs/${run.run}/tasks/${task}`;
  const { data: detail, error } = useLive<TaskDetail>(path, "run");
  const changes = useLive<Changes>(`${path}/changes?scope=${scope}`, "run");
  if (detail === null) return <Missing what="the receipt" error={error} />;
  const isEarlier = changes.data?.scope === "earlier";
  const evidence = shownEvidence(detail, isEarlier);
  const subject = { run: run.run, task, page: id };
  return (
    <>
      <div class="evidence">
        <ReceiptCard run={run} detail={detail} isEarlier={isEarlier} />
        <div class="stack">
          <VerdictCard evidence={evidence} />
          {!isEarlier && <Report status={detail.task.status} text={detail.task.result} />}
        </div>
      </div>
      {id === "root" && <PullRequest run={run} />}
      <UnderWay tasks={[detail.task]} />
      {changes.data === null ? (
        <Missing what="the changes" error={changes.error} />
      ) : (
        <>
          <ChangedFiles
            subject={subject}
            changes={changes.data}
            findings={evidence?.findings ?? []}
          />
          <SendComments subject={subject} whole={changes.data.whole} said={detail.said} />
        </>
      )}
    </>
  );
}
