//! The names of the ways in which glue is made real.

/// A way to make a value whose bits have only been described so far: a cast, an extension, a merge or a constant.
/// It is displayed as `explain` shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each has its text")]
pub enum Strategy {
    #[strum(to_string = "extended within its register")]
    InPlace,
    #[strum(to_string = "made as the rule says")]
    ByRule,
    #[strum(to_string = "converted by doubling or halving the lanes")]
    Stepwise,
    #[strum(to_string = "converted lane by lane")]
    LaneByLane,
    #[strum(to_string = "made wider and truncated")]
    FromWider,
    #[strum(to_string = "cut out by unmerges and shifts")]
    CutByShifts,
    #[strum(to_string = "cut out of a cast of its source")]
    CutFromCast,
    #[strum(to_string = "cut out of a longer vector")]
    CutFromLonger,
    #[strum(to_string = "extended by way of a word")]
    ExtendedFromWord,
    #[strum(to_string = "joined by shifts")]
    JoinedByShifts,
    #[strum(to_string = "joined from lanes")]
    JoinedFromLanes,
    #[strum(to_string = "joined from words")]
    JoinedFromWords,
    #[strum(to_string = "joined from its own parts")]
    JoinedFromParts,
    #[strum(to_string = "made as a scalar and cast")]
    FromScalar,
}
