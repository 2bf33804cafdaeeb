// Starts the engine in a worker. The page's query names its build, which keeps an engine cached
// from another release from being used.
const build = self.location.search;
import(`./engine.js${build}`)
  .then(async (engine) => {
    await engine.default({ module_or_path: `./engine_bg.wasm${build}` });
    engine.__servePage();
  })
  .catch(reportError);
