const decoded = (base64: string) => Buffer.from(base64, "base64");

/** Black pictures of 2 pixels by 1. */
export const IMAGES = {
  "image/png": decoded(
    "iVBORw0KGgoAAAANSUhEUgAAAAIAAAABCAAAAADRSSBWAAAAC0lEQVR4nGNgYAAAAAMAAbitOmMAAAAASUVORK5CYII=",
  ),
  "image/jpeg": decoded(
    "/9j/4AAQSkZJRgABAQAAAQABAAD/2wBDAP//////////////////////////////////////////////////////////////////////////////////////wAALCAABAAIBAREA/8QAFAABAAAAAAAAAAAAAAAAAAAAA//EABQQAQAAAAAAAAAAAAAAAAAAAAD/2gAIAQEAAD8AN//Z",
  ),
  "image/gif": decoded("R0lGODdhAgABAIEAAAAAAAAAAAAAAAAAACwAAAAAAgABAAAIBQABAAgIADs="),
  "image/webp": decoded("UklGRhoAAABXRUJQVlA4TA4AAAAvAQAAAAcQEf0PRET/Aw=="),
};

/** 9,000 pixels by 1. */
export const WIDE_PNG = decoded(
  "iVBORw0KGgoAAAANSUhEUgAAIygAAAABCAAAAACWSFqZAAAAH0lEQVR4nO3BAQEAAACCIP+vbkhAAQAAAAAAAADAgQEjKQABNueTHwAAAABJRU5ErkJggg==",
);
