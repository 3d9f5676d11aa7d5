import type { Settings } from "../../../settings/settings.ts";

/** The settings in a form's fields. One that was left blank keeps its value. */
export function typedSettings(form: HTMLFormElement | null): Partial<Settings> {
  const fields = [...(form?.querySelectorAll("input") ?? [])].filter(({ value }) => value.trim());
  return Object.fromEntries(
    fields.map(({ name, type, value }) => [name, type === "number" ? Number(value) : value.trim()]),
  );
}
