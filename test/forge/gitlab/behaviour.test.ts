import { gitlabScene } from "../../support/gitlab/scene.ts";
import { behavesAsForge } from "../behaviour.ts";

behavesAsForge(() => gitlabScene());
