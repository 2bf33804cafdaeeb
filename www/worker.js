// Starts an engine in a worker. The page's first message names its script, and gives its
// WebAssembly, compiled or as an address.
addEventListener(
  "message",
  ({ data: [script, wasm] }) =>
    import(script)
      .then(async (engine) => {
        await engine.default({ module_or_path: wasm });
        engine.__servePage();
      })
      .catch(reportError),
  { once: true },
);
