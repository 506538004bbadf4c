//! The grants in force. A rule is kept once for the sessions that it covers, however often it is given.

use sayso_core::api::{GrantList, GrantQuery};
use sayso_core::id::{GrantId, SessionId};
use sayso_core::interaction::Scope;
use sayso_core::policy::Grant;

use super::query::{Select, body};
use super::sql::Transaction;
use super::value::values;
use super::{Claim, Listed, Page, Result, Sight, Store, StoreError, receipts, sessions};

const ALL: Page = Page { limit: u32::MAX, after: None };

impl Store {
    pub async fn grants(&self, sight: &Sight, query: GrantQuery, page: Page) -> Result<Listed<Grant>> {
        let covering = "only_session = ? OR only_session = '' \
                        AND (owner, project) = (SELECT owner, project FROM sessions WHERE id = ?)";
        let select = select()
            .seen_by("owner", sight)
            .and(covering, query.session_id.map(|id| id.root().to_string()))
            .and("project = ?", query.project)
            .starting_with("id", query.id_prefix);
        self.read(move |sql| select.oldest_first(sql, "number", page, body)).await
    }

    /// An owner's `always` grants in a project, and those of one session.
    pub async fn grants_in_force(&self, owner: &str, project: &str, session: Option<&SessionId>) -> Result<Vec<Grant>> {
        let select = in_project(owner, project)
            .and("only_session IN ('', ?)", Some(session.map(SessionId::to_string).unwrap_or_default()));
        self.read(|sql| Ok(select.oldest_first(sql, "number", ALL, body)?.items)).await
    }

    pub async fn grant(&self, sight: &Sight, id: &GrantId) -> Result<Option<Grant>> {
        let select = select().seen_by("owner", sight).and("id = ?", Some(id.to_string()));
        self.read(|sql| select.one(sql, body)).await
    }

    /// Gives back the grants now in force for these rules, which may be older ones.
    pub async fn add_grants(&self, grants: Vec<Grant>, claim: Option<Claim>) -> Result<GrantList> {
        self.write(move |transaction| {
            let grants = grants.iter().map(|grant| add(transaction, grant)).collect::<Result<_>>()?;
            let list = GrantList { grants, next_cursor: None };
            receipts::insert(transaction, claim.clone().map(|claim| claim.with_reply(&list)).as_ref(), None)?;
            Ok(list)
        })
        .await
    }

    pub async fn revoke_grant(&self, id: GrantId) -> Result<()> {
        self.write(move |transaction| transaction.execute("DELETE FROM grants WHERE id = ?1", values![id.as_str()]))
            .await
    }

    /// The roots that wait for a person and are covered by a new grant, and those grants' numbers.
    pub async fn sessions_to_release(&self) -> Result<Option<(Vec<SessionId>, Vec<i64>)>> {
        self.read(|sql| {
            let new = sql.all("SELECT number FROM grants WHERE NOT released", &[], |row| row.get(0))?;
            if new.is_empty() {
                return Ok(None);
            }
            let waiting = "SELECT s.id FROM grants g JOIN sessions s ON s.id = g.only_session
                           WHERE NOT g.released AND s.status = 'needs_input'
                           UNION
                           SELECT s.id FROM grants g JOIN sessions s USING (owner, project)
                           WHERE NOT g.released AND g.only_session = '' AND s.status = 'needs_input'
                           AND s.parent_id IS NULL";
            Ok(Some((sessions::ids(sql, waiting, &[])?, new)))
        })
        .await
    }

    /// Takes each number, not the highest: with several nodes, a lower one may commit later.
    pub async fn mark_released(&self, numbers: Vec<i64>) -> Result<()> {
        let statement = "UPDATE grants SET released = TRUE WHERE number = ?1";
        self.write(move |transaction| {
            numbers.iter().try_for_each(|number| transaction.execute(statement, values![number]))
        })
        .await
    }
}

fn select() -> Select {
    Select::new("number, body FROM grants")
}

fn in_project(owner: &str, project: &str) -> Select {
    select().and("owner = ?", Some(owner.to_owned())).and("project = ?", Some(project.to_owned()))
}

fn only_session(grant: &Grant) -> String {
    match grant.scope {
        Scope::Always => String::new(),
        Scope::Session | Scope::Once => {
            grant.session_id.as_ref().map_or(grant.grant_id.to_string(), SessionId::to_string)
        }
    }
}

pub fn insert(transaction: &Transaction<'_>, grant: &Grant) -> Result<()> {
    let (rule, json) = (grant.rule.to_string(), serde_json::to_string(grant)?);
    transaction.execute(
        "INSERT INTO grants (id, owner, project, only_session, rule, body) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
         ON CONFLICT DO NOTHING",
        values![grant.grant_id.as_str(), grant.owner, grant.project, only_session(grant), rule, json],
    )
}

/// Gives the grant that is then in force for the rule.
fn add(transaction: &Transaction<'_>, grant: &Grant) -> Result<Grant> {
    insert(transaction, grant)?;
    let kept = in_project(&grant.owner, &grant.project).and("only_session = ?", Some(only_session(grant)));
    kept.and("rule = ?", Some(grant.rule.to_string())).one(transaction.sql, body)?.ok_or(StoreError::Conflict)
}

pub fn drop_for_session(transaction: &Transaction<'_>, session_id: &SessionId) -> Result<()> {
    transaction.execute("DELETE FROM grants WHERE only_session = ?1", values![session_id.as_str()])
}
