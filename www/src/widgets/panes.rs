//! Panes that resize, fold and go full size. Their layout is the reader's own, and is in no link.

use gloo_utils::window;
use web_sys::Element;
use yew::prelude::*;

use super::{icon_button, icons, set_to};

#[derive(Clone, Copy, PartialEq)]
pub enum Pane {
    Editor,
    Map,
    Details,
    Views,
}

impl Pane {
    const ALL: [Self; 4] = [Self::Editor, Self::Map, Self::Details, Self::Views];

    /// The pane's class in the style sheet, and its name in labels.
    fn name(self) -> &'static str {
        ["editor", "map", "details", "views"][self as usize]
    }

    /// The least and the most pixels that it can be dragged to. The map's is a height.
    fn limits(self) -> (f64, f64) {
        if self == Self::Map { (140.0, 700.0) } else { (280.0, 900.0) }
    }
}

/// What the user has chosen. `None` leaves a choice to what is loaded.
#[derive(Clone, Default, PartialEq)]
pub struct Layout {
    folded: [Option<bool>; 4],
    sizes: [Option<f64>; 4],
    full: Option<Pane>,
}

pub type Panes = UseStateHandle<Layout>;

impl Layout {
    pub fn is_folded(&self, pane: Pane, usually: bool) -> bool {
        self.full != Some(pane) && self.folded[pane as usize].unwrap_or(usually)
    }

    /// The name of the pane that has the whole page.
    pub fn full(&self) -> Option<&'static str> {
        self.full.map(Pane::name)
    }

    /// The sizes that have been dragged to, as variables for the style sheet.
    pub fn style(&self) -> String {
        let size =
            |pane: Pane| Some(format!("--{}-size: {}px;", pane.name(), self.sizes[pane as usize]?));
        Pane::ALL.into_iter().filter_map(size).collect()
    }

    /// The same, with `pane` in sight.
    pub fn showing(&self, pane: Pane) -> Self {
        Self { full: self.full.filter(|full| *full == pane), ..self.folding(pane, false) }
    }

    fn folding(&self, pane: Pane, is_folded: bool) -> Self {
        let mut layout = Self { full: None, ..self.clone() };
        layout.folded[pane as usize] = Some(is_folded);
        layout
    }

    fn sized(&self, pane: Pane, size: Option<f64>) -> Self {
        let (mut layout, (least, most)) = (self.clone(), pane.limits());
        layout.sizes[pane as usize] = size.map(|size| size.clamp(least, most).round());
        layout
    }
}

#[hook]
pub fn use_panes() -> Panes {
    use_context().expect("the page provides the layout")
}

#[derive(PartialEq, Properties)]
pub struct PaneProps {
    pub pane: Pane,
    #[prop_or_default]
    pub is_folded: bool,
}

#[component]
pub fn PaneButtons(&PaneProps { pane, is_folded }: &PaneProps) -> Html {
    let (panes, name) = (use_panes(), pane.name());
    let (icon, label, full) = match panes.full == Some(pane) {
        true => (icons::SHRINK, format!("Restore the {name}"), None),
        false => (icons::GROW, format!("Enlarge the {name}"), Some(pane)),
    };
    let fold = match (pane, is_folded) {
        (Pane::Views, _) => None,
        (Pane::Map, false) => Some(icons::UP),
        (Pane::Map, true) => Some(icons::DOWN),
        (Pane::Editor, false) | (Pane::Details, true) => Some(icons::LEFT),
        (Pane::Editor, true) | (Pane::Details, false) => Some(icons::RIGHT),
    };
    let verb = if is_folded { "Unfold" } else { "Fold" };
    html! {
        <span class="pane-buttons">
            {icon_button(icon, &label, set_to(&panes, Layout { full, ..(*panes).clone() }))}
            if let Some(icon) = fold {
                {icon_button(icon, &format!("{verb} the {name}"), set_to(&panes, panes.folding(pane, !is_folded)))}
            }
        </span>
    }
}

/// The edge of a pane, which moves by a drag or by the arrow keys. A double click puts it back.
#[component]
pub fn Splitter(&PaneProps { pane, .. }: &PaneProps) -> Html {
    const KEY_STEP: f64 = 24.0;
    let panes = use_panes();
    let bounds = move || {
        let element = window().document()?.query_selector(&format!(".{}", pane.name())).ok()??;
        Some(element.get_bounding_client_rect())
    };
    let onpointerdown = |event: PointerEvent| {
        event.prevent_default();
        // Without the capture, the drag only ends sooner.
        let _ = event.target_unchecked_into::<Element>().set_pointer_capture(event.pointer_id());
    };
    let (dragged, stepped) = (panes.clone(), panes.clone());
    let onpointermove = move |event: PointerEvent| {
        let is_held =
            event.target_unchecked_into::<Element>().has_pointer_capture(event.pointer_id());
        let (Some(bounds), true) = (bounds(), is_held) else { return };
        let size = match pane {
            Pane::Map => f64::from(event.client_y()) - bounds.top(),
            Pane::Details => bounds.right() - f64::from(event.client_x()),
            Pane::Editor | Pane::Views => f64::from(event.client_x()) - bounds.left(),
        };
        dragged.set(dragged.sized(pane, Some(size)));
    };
    let onkeydown = move |event: KeyboardEvent| {
        let Some(bounds) = bounds() else { return };
        let size = match (pane, &*event.key()) {
            (Pane::Map, "ArrowDown") => bounds.height() + KEY_STEP,
            (Pane::Map, "ArrowUp") => bounds.height() - KEY_STEP,
            (Pane::Editor, "ArrowRight") | (Pane::Details, "ArrowLeft") => {
                bounds.width() + KEY_STEP
            }
            (Pane::Editor, "ArrowLeft") | (Pane::Details, "ArrowRight") => {
                bounds.width() - KEY_STEP
            }
            _ => return,
        };
        event.prevent_default();
        stepped.set(stepped.sized(pane, Some(size)));
    };
    let (least, most) = pane.limits();
    html! {
        <div class={format!("splitter of-{}", pane.name())} role="separator" tabindex="0"
            aria-label={format!("Size of the {}", pane.name())}
            aria-orientation={if pane == Pane::Map { "horizontal" } else { "vertical" }}
            aria-valuemin={least.to_string()} aria-valuemax={most.to_string()}
            aria-valuenow={panes.sizes[pane as usize].unwrap_or(least).to_string()}
            ondblclick={set_to(&panes, panes.sized(pane, None))} {onpointerdown} {onpointermove} {onkeydown} />
    }
}
