//! What an agent is told when its session starts, in at most 300 tokens.

use pact_lease::Holdings;
use pact_store::text::quoted;
use pact_store::{Agent, Local, Result, Tx, agents};

/// The room for the other agents and what they hold. The fixed words take about 110 tokens.
const OTHERS_BYTES: usize = 240;
const PATHS_EACH: usize = 2;
const PATH_BYTES: usize = 60;

/// The briefing. It holds names and paths, and no reason, claim or topic that an agent wrote.
pub fn of(tx: &Tx<Local>, agent: &Agent) -> Result<String> {
    let (mut others, held) = (agents::live(tx)?, Holdings::list(tx, PATHS_EACH as u32)?);
    others.retain(|other| other.parent.is_none() && other.id != agent.id);
    let Agent { name, role, .. } = agent;
    let rights = if role.is_read_only() { ", read-only" } else { "" };
    Ok(format!(
        "you are {name} ({role}{rights}). {} Files that you write are yours until your turn ends, and another \
         agent's are denied. `pact status` shows the live state, and `pact journal list --status open` the open \
         findings. Send with `pact say '[{name}->TO][topic][VERB] text'`; you are rung for mail, so never poll. \
         Finished work goes to `pact propose TOPIC`. The pact skill has the rest.",
        company(&others, &held)
    ))
}

fn company(others: &[Agent], held: &Holdings) -> String {
    if others.is_empty() {
        return "No other agent is here.".into();
    }
    let mut room = OTHERS_BYTES;
    let fits = |text: &String| room.checked_sub(text.len() + 2).map(|left| room = left).is_some();
    let mut listed: Vec<_> = others.iter().map(|other| described(other, held)).take_while(fits).collect();
    listed.extend((listed.len() < others.len()).then(|| format!("{} more", others.len() - listed.len())));
    format!("Also here: {}.", listed.join("; "))
}

fn described(agent: &Agent, Holdings { held, unlisted }: &Holdings) -> String {
    let more: usize =
        unlisted.iter().filter(|(holder, _)| holder.family() == agent.id).map(|(_, more)| more).sum();
    let held: Vec<_> = held.iter().filter(|held| held.holder.family() == agent.id).collect();
    let paths = held.iter().filter_map(|held| held.lease.scope.as_ref()).map(quoted);
    let mut shown: Vec<_> = paths.filter(|path| path.len() <= PATH_BYTES).take(PATHS_EACH).collect();
    let claims = held.iter().filter(|held| held.lease.scope.is_none()).count();
    let unlisted = more + held.len() - claims - shown.len();
    shown.extend((unlisted > 0).then(|| format!("{} unlisted", Holdings::count(unlisted))));
    shown.extend((claims > 0).then(|| format!("{claims} claim{}", if claims > 1 { "s" } else { "" })));
    let holds = if shown.is_empty() { String::new() } else { format!(" holds {}", shown.join(", ")) };
    format!("{} ({}){holds}", agent.name, agent.role)
}
