import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { TaskDetail } from "../../api.ts";
import { Choices } from "../ui/buttons.tsx";
import { Transcript } from "./transcript.tsx";

export function Conversation({ run, detail }: { run: string; detail: TaskDetail }): VNode {
  const { task, agents } = detail;
  const [chosen, setChosen] = useState(0);
  const agent = agents[chosen];
  return (
    <>
      {agents.length > 1 && (
        <div class="tools">
          <Choices
            label="Agent"
            choices={agents.map((_, at) => [at === 0 ? "Worker" : `Reviewer ${at}`, at])}
            chosen={chosen}
            onChoose={setChosen}
          />
        </div>
      )}
      {agent && <Transcript key={agent.id} run={run} task={task} agent={agent} />}
    </>
  );
}
