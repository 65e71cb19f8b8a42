use std::fmt;

use pact_lease::roles;
use pact_store::{Agent, Name, Result, Role, Vendor, agents};
use serde::Serialize;

use crate::context::Context;
use crate::output::Report;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  pact join checker --role reviewer")]
pub struct Join {
    /// Your new name; for the human, the agent to change
    name: Name,
    /// implementer, reviewer or arbiter. The last two are read-only
    #[arg(long)]
    role: Option<Role>,
    /// The maker of the agent's model, where Pact cannot tell. Only the human sets it
    #[arg(long)]
    vendor: Option<Vendor>,
}

#[derive(Serialize)]
#[serde(transparent)]
pub struct Joined(Agent);

impl Join {
    pub fn run(self, context: &Context) -> Result<Joined> {
        let (store, caller) = context.session()?;
        let agent = if caller.agent.is_human() {
            store.local().read(|tx| agents::named(tx, &self.name))?
        } else {
            caller.agent.clone()
        };
        if let Some(vendor) = &self.vendor {
            caller.require_human(&format!("set the vendor of {} to {vendor}", self.name))?;
            store.local().write(|tx| agents::pin_vendor(tx, &agent, vendor))?;
        }
        store.local().write(|tx| agents::rename(tx, &agent, &self.name))?;
        pact_talk::Room::open(&store)?.forward(&agent, &self.name)?;
        let agent = Agent { name: self.name, ..agent };
        let caller = if caller.agent.id == agent.id {
            pact_store::Caller { agent: agent.clone(), ..caller }
        } else {
            caller
        };
        if let Some(role) = self.role {
            roles::grant(&store, &caller, &agent, role)?;
        }
        // Messages may wait under the new name.
        pact_talk::Room::open(&store)?.ring();
        Ok(Joined(store.local().read(|tx| agents::current(tx, &agent))?))
    }
}

impl Report for Joined {}

impl fmt::Display for Joined {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Agent { name, role, vendor, .. } = &self.0;
        let vendor = vendor.as_ref().map_or("unknown vendor".into(), Vendor::to_string);
        writeln!(f, "{name}: {role}, {vendor}")
    }
}
