//! The page, with the lean engine for its workers.

fn main() {
    // A worker has no window, and loads this binary only for its engine.
    if let Some(window) = web_sys::window() {
        trainyard_web::engine::prefetch_on_first_use(&window);
        yew::Renderer::<trainyard_web::App>::new().render();
    }
}
