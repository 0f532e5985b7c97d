//! Where each view says why it is empty, and what its data lacks.

use jetlag_analysis::views::{self, Evidence, Scope};

#[derive(Default)]
pub struct Remarks<'a> {
    /// Set when the view is empty.
    pub evidence: Option<&'a mut Evidence>,
    pub notes: Option<&'a mut Vec<String>>,
    /// A view without a place for what was held and for gaps says both in its notes.
    pub held_and_gaps: Option<[&'a mut Option<String>; 2]>,
}

pub trait Explained {
    fn remarks(&mut self) -> Remarks<'_> {
        Remarks::default()
    }

    /// For a view with a verdict, which a gap in its data must not leave standing.
    fn admit_gap(&mut self, _note: &str) {}
}

impl Explained for views::Fidelity {
    fn remarks(&mut self) -> Remarks<'_> {
        self.scope.remarks()
    }

    fn admit_gap(&mut self, note: &str) {
        views::Fidelity::admit_gap(self, note);
    }
}

impl Explained for views::Explanation {
    fn remarks(&mut self) -> Remarks<'_> {
        Remarks { evidence: self.evidence.as_mut(), notes: Some(&mut self.notes), held_and_gaps: None }
    }

    fn admit_gap(&mut self, note: &str) {
        views::Explanation::admit_gap(self, note);
    }
}

impl Explained for Scope {
    fn remarks(&mut self) -> Remarks<'_> {
        Remarks {
            evidence: self.evidence.as_mut(),
            notes: Some(&mut self.notes),
            held_and_gaps: Some([&mut self.held, &mut self.gaps]),
        }
    }
}

macro_rules! explained {
    (by scope: $($scoped:ident),*; by themselves: $($own:ident),*; by another view: $($plain:ty),*) => {
        $(impl Explained for views::$scoped {
            fn remarks(&mut self) -> Remarks<'_> {
                self.scope.remarks()
            }
        })*
        $(impl Explained for views::$own {
            fn remarks(&mut self) -> Remarks<'_> {
                Remarks { evidence: self.evidence.as_mut(), notes: Some(&mut self.notes), held_and_gaps: None }
            }
        })*
        $(impl Explained for $plain {})*
    };
}

explained! {
    by scope: Allocation, Flame, Heatmap, Lines, Subjects, Top;
    by themselves: Deadlocks, Flow, Gc, Summary, ThreadDumps, Threads, TimelineThreads;
    by another view: views::Activity, views::ApplicationPackages, views::FlowViewport, views::Overview,
        views::Timeline, Option<views::Invocation>, Option<views::TimelineEvent>
}
