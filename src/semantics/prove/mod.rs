//! Showing that none of the ways to go wrong can happen.

mod blocks;
mod judge;
mod matcher;
mod paths;
mod phis;

pub use judge::Judge;
pub use matcher::Matcher;

use self::judge::Ruling;
use super::Assignment;
use super::compare::{Check, Comparison, Pair};
use super::state::{Halt, Stage};
use super::terms::{Contents, Cut, Excerpt};

/// The most terms in a question about one check.
const MAX_CHECK_TERMS: usize = 50_000;

/// What an attempt at a proof comes to.
pub enum Finding {
    Proved,
    /// Every part passes its tests, but one has no proof, for this reason.
    Obstacle(String),
    /// A check fails, but perhaps only since the attempt has chosen badly for the specification, or knows too little.
    Inconclusive(String),
    /// A check fails on these values. No run need ever get to them.
    Differs {
        reason: String,
        values: Option<Assignment>,
    },
    /// The attempt does not apply to the blocks of these functions.
    OtherShape,
    Halted(Halt),
}

impl From<Halt> for Finding {
    fn from(halt: Halt) -> Finding {
        Finding::Halted(halt)
    }
}

pub struct Attempt<'a> {
    pair: &'a Pair<'a>,
    judge: &'a Judge,
    obstacle: Option<String>,
    uncertainty: Option<String>,
}

impl<'a> Attempt<'a> {
    pub fn new(pair: &'a Pair<'a>, judge: &'a Judge) -> Attempt<'a> {
        Attempt { pair, judge, obstacle: None, uncertainty: None }
    }

    fn conclude(self, outcome: Result<(), Finding>, assumption: Option<String>) -> Finding {
        let open = self.uncertainty.map(Finding::Inconclusive).or(assumption.or(self.obstacle).map(Finding::Obstacle));
        outcome.err().or(open).unwrap_or(Finding::Proved)
    }

    /// Goes on past what is only not proved, since a difference elsewhere matters more.
    fn discharge(&mut self, stage: &Stage<'_>, comparison: Comparison<'_, '_>, place: &str) -> Result<(), Finding> {
        self.obstacle = self.obstacle.take().or(comparison.caveat);
        stage.check_size()?;
        comparison.checks.iter().try_for_each(|check| self.check(stage, check, place))
    }

    fn note_obstacle(&mut self, reason: String) -> Result<(), Finding> {
        self.obstacle.get_or_insert(reason);
        Ok(())
    }

    /// Asks first whether the two sides can differ at all above what they share, and last about the whole check.
    fn check(&mut self, stage: &Stage<'_>, check: &Check, place: &str) -> Result<(), Finding> {
        let terms = stage.terms;
        let whole = terms.term(check.fails) & !terms.term(check.excuse);
        let bare = check.sides.map(|[old, new]| terms.term(old).differs(terms.term(new)));
        let graph = terms.graph.borrow();
        let shared = check.sides.map(|sides| Cut::between(&graph, sides)).unwrap_or_default();
        let questions =
            [bare.map(|bare| (bare.id, &shared)), Some((check.fails, &shared)), Some((whole.id, &Cut::default()))];
        let (mut contents, mut last) = (None, None);
        for (root, cut) in questions.into_iter().flatten() {
            if self.judge.is_spent() {
                return Err(Halt::Unsupported("it takes more work than a function of its size is given".into()).into());
            }
            let excerpt = Excerpt::of(&graph, root, cut, MAX_CHECK_TERMS, false);
            let own = *contents.get_or_insert(excerpt.graph.contents(excerpt.root));
            match self.judge.rule(&excerpt) {
                Ruling::Never => return Ok(()),
                Ruling::Open(reason) | Ruling::Unconfirmed(reason) => return self.note_obstacle(reason),
                Ruling::Holds(_) if own.contains(Contents::APPROXIMATION) => {
                    return self.note_obstacle("approximate results are compared within 2^-8".into());
                }
                Ruling::Holds(values) => last = Some((values, excerpt.is_truncated)),
            }
        }
        let has_chosen = stage.has_guessed.get() && graph.as_constant(check.fails).is_none()
            || contents.is_some_and(|own| own.contains(Contents::ARBITRARY))
            || graph.contents(check.fails).contains(Contents::CHOICE);
        if has_chosen && check.doubt.is_none() {
            self.uncertainty =
                Some("it depends on undefined bits, on what an opcode leaves open, or on how phis are split".into());
            return Ok(());
        }
        let subject =
            || format!("in {place}, {}{}", check.subject, if check.values.is_some() { " may differ" } else { "" });
        let values = last.filter(|&(_, is_truncated)| !is_truncated).map(|(values, _)| values);
        Err(Finding::Differs { reason: check.doubt.clone().unwrap_or_else(subject), values })
    }
}
