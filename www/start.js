// Starts the page. It is a file, and not Trunk's inline script, so that the policy can forbid those.
const { script, wasm } = document.querySelector("script[data-wasm]").dataset;
const page = await import(script);

// A lesson in a frame leaves nothing on its reader's computer.
const workers = window === parent && navigator.serviceWorker;
let hasWholeEngine = false;
const keepWholeEngine = () => hasWholeEngine && workers?.controller?.postMessage("whole engine");
if (workers) {
  workers.addEventListener("controllerchange", keepWholeEngine);
  addEventListener("wholeengine", () => {
    hasWholeEngine = true;
    keepWholeEngine();
  });
}

await page.default({ module_or_path: wasm });

// Only now, so that it finds the files in the browser's cache. The page also works without it.
if (workers) workers.register(`./offline.js${new URL(import.meta.url).search}`).catch(() => {});
