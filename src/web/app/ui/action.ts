import { useState } from "preact/hooks";

interface Action {
  busy: boolean;
  error: string | null;
  perform(work: () => Promise<unknown>): Promise<void>;
}

/** The state of something that the person asked for: under way, or refused and why. */
export function useAction(): Action {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<string | null>(null);
  const perform = async (work: () => Promise<unknown>): Promise<void> => {
    setBusy(true);
    setError(null);
    await work().catch((failure: Error) => setError(failure.message));
    setBusy(false);
  };
  return { busy, error, perform };
}

/** For a form's `onSubmit`, in place of the browser's own request. */
export function submitting(submit: () => void): (event: Event) => void {
  return (event) => {
    event.preventDefault();
    submit();
  };
}

export function submitOnControlEnter(event: KeyboardEvent): void {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  (event.currentTarget as HTMLTextAreaElement).form?.requestSubmit();
}
