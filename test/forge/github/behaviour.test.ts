import { behavesAsForge } from "../behaviour.ts";
import { startScene } from "./scene.ts";

behavesAsForge(startScene);
