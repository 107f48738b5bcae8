// Sends a file as a request's body, and then opens the page that the server names.
// The form has a <progress>, and its limit and messages as data attributes.
export function upload(form, file, url, query, onRefusal) {
  const progress = form.querySelector("progress");
  if (!progress.hidden) return;
  if (file.size > Number(form.dataset.most)) return onRefusal({ detail: form.dataset.tooLarge });
  [progress.hidden, progress.value] = [false, 0];
  query.set("name", file.name);

  const request = new XMLHttpRequest(); // fetch tells nothing of an upload's progress.
  request.open("POST", `${url}?${query}`);
  request.responseType = "json";
  request.setRequestHeader("Content-Type", "application/octet-stream");
  request.setRequestHeader("X-CSRFToken", form.elements.csrfmiddlewaretoken.value);
  request.upload.onprogress = ({ loaded, total }) => (progress.value = loaded / (total || 1));
  request.onloadend = () => {
    if (request.status === 201) return location.assign(request.response.url);
    progress.hidden = true;
    onRefusal({ detail: form.dataset.failed, ...request.response });
  };
  request.send(file);
}
