export function folderName(path: string): string {
  return path.split("/").at(-1) || path;
}
