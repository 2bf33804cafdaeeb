//! Rounds in which sampled clients download the model, train, and upload.
//!
//! The aggregator saves the model after every round, so a job that is stopped loses only the round
//! that it was in. It notices at once when a client drops out.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::aggregator::Aggregator;
use super::clients::{Account, Clients, Context, Due, Visit};
use super::gateway::Gateway;
use super::ledger::{Ledger, Round, Tally};
use crate::base::ids::ClientId;
use crate::base::limits;
use crate::base::units::Time;
use crate::network::Blame;
use crate::programs::details::Details;
use crate::runtime::{Activity, Checkpoint, Ending, Event, Program, Record, Step, Track};
use crate::topology::Direction;
use crate::workload::federation::{Federation, Length, RoundRule};

/// Multiplications that take about as long as one packet hop.
const MULTIPLICATIONS_PER_HOP: u64 = 20;

pub(super) struct Rounds {
    federation: Arc<Federation>,
    aggregator: Aggregator,
    clients: Clients,
    ledger: Ledger,
    /// The round that is open.
    round: Round,
    /// How many sessions each client has begun in this stint.
    sessions: BTreeMap<ClientId, u64>,
    /// Sessions of this stint are numbered from here, so that they do not repeat earlier draws.
    first_session: u64,
    time_in_rounds: Time,
    /// The account and the blame when the last round ended.
    saved: (Account, Blame),
    retries_at: Time,
    /// Sessions since an update last arrived or a round ended, and when a client was last at work.
    fruitless: (u32, Time),
    failure: Option<String>,
    has_ended: bool,
}

impl Rounds {
    /// Goes on from what `ledger` has.
    pub fn new(
        federation: Arc<Federation>,
        mut ledger: Ledger,
        gateway: Gateway,
        now: Time,
    ) -> Self {
        ledger.by_class.resize(federation.population.classes.len(), Tally::default());
        let so_far = ledger.by_class.iter().map(Tally::sessions).sum();
        let sampling = federation.key.named("sampling").numbered(so_far);
        let aggregator = Aggregator::new(federation.clone(), ledger.model.as_ref(), sampling)
            .expect("the scenario's check leaves the service nothing to refuse");
        Self {
            federation,
            aggregator,
            clients: Clients::new(gateway, now),
            round: Round { start: now, ..Round::default() },
            sessions: BTreeMap::new(),
            first_session: so_far,
            time_in_rounds: ledger.time_in_rounds(),
            ledger,
            saved: Default::default(),
            retries_at: now,
            fruitless: (0, now),
            failure: None,
            has_ended: false,
        }
    }

    /// Fills a new round, or the places that buffering has free.
    fn invite(&mut self, cx: &mut Context<'_>) {
        let (now, federation) = (cx.now(), self.federation.clone());
        let (wanted, at_work) = (federation.invited(), self.clients.at_work());
        let found = self
            .aggregator
            .find(wanted - at_work.len(), now, |client| at_work.contains_key(&client));
        for client in found {
            self.begin_session(client, cx);
        }
        let at_work = self.clients.at_work().len();
        if at_work > 0 && federation.rule == RoundRule::Deadline {
            let round = self.ledger.rounds.len();
            cx.set_timer(now + federation.given.deadline, Due::Deadline(round));
        }
        if at_work == 0 && now - self.fruitless.1 >= Time::DAY {
            self.fail(
                "no eligible client is ever online, so raise a class's `available`".into(),
                cx,
            );
        } else if (at_work == 0 || federation.rule == RoundRule::Buffered && at_work < wanted)
            && self.retries_at <= now
        {
            self.retries_at = federation.population.next_change(now);
            cx.set_timer(self.retries_at, Due::Retry);
        }
    }

    fn begin_session(&mut self, client: ClientId, cx: &mut Context<'_>) {
        let (now, federation) = (cx.now(), &self.federation);
        let count = self.sessions.entry(client).or_insert(self.first_session);
        let number = std::mem::replace(count, *count + 1);
        let batches = federation.batches(federation.examples(client));
        let session =
            federation.population.session((client, number), now, federation.size, batches);
        if session.leaves_at < Time::NEVER {
            cx.set_timer(session.leaves_at, Due::Leaves(client, number));
        }
        self.clients.add(
            client,
            Visit {
                session,
                number,
                round: self.ledger.rounds.len() as u64,
                fetched: self.aggregator.weights.clone(),
                start: now,
                downloaded: None,
                trained: None,
                transfer: None,
            },
        );
        self.clients.start_transfer(client, Direction::FromServer, cx);
    }

    fn end_session(&mut self, client: ClientId, ending: Ending, cx: &mut Context<'_>) {
        let Some(visit) = self.clients.remove(client, cx) else { return };
        let (now, class) = (cx.now(), self.federation.population.class_of(client));
        self.ledger.by_class[class].add(ending, now - visit.start);
        self.fruitless = (if ending == Ending::Dropped { self.fruitless.0 + 1 } else { 0 }, now);
        match ending {
            Ending::Reported => {
                let staleness = self.ledger.rounds.len() as u64 - visit.round;
                let work =
                    self.aggregator.receive((client, visit.number), &visit.fetched, staleness);
                cx.spend(work / MULTIPLICATIONS_PER_HOP);
                self.round.updates += 1;
                self.round.staleness += staleness;
            }
            Ending::Dropped => self.round.dropped += 1,
            Ending::Late => self.round.late += 1,
        }
        let [downloaded_s, trained_s] =
            [visit.downloaded, visit.trained].map(|at| at.unwrap_or(now).seconds());
        let session = Activity::Session { class: class as u32, downloaded_s, trained_s, ending };
        cx.log(Track::Client(client.0), visit.start..now, Step::new(session, visit.round, 0));
    }

    /// Follows the end of a session.
    fn go_on(&mut self, cx: &mut Context<'_>) {
        let is_buffered = self.federation.rule == RoundRule::Buffered;
        if self.round.updates == self.federation.given.per_round
            || !is_buffered && self.clients.at_work().is_empty()
        {
            self.end_round(cx);
        } else if is_buffered && self.fruitless.0 >= limits::FRUITLESS_SESSIONS {
            self.fail(
                format!(
                    "{} clients in a row left before they could report",
                    limits::FRUITLESS_SESSIONS
                ),
                cx,
            );
        } else if is_buffered {
            self.invite(cx);
        }
    }

    fn dismiss_all(&mut self, cx: &mut Context<'_>) {
        while let Some(client) = self.clients.at_work().keys().next().copied() {
            self.end_session(client, Ending::Late, cx);
        }
    }

    fn end_round(&mut self, cx: &mut Context<'_>) {
        let (now, count) = (cx.now(), self.ledger.rounds.len() as u64);
        self.time_in_rounds += now - self.round.start;
        let is_last = match self.federation.length {
            Length::Rounds(rounds) => count + 1 == rounds,
            Length::Time(time) => self.time_in_rounds >= time,
        };
        if is_last || self.federation.rule != RoundRule::Buffered {
            self.dismiss_all(cx);
        }
        let score = match self.aggregator.end_round() {
            Ok(score) => score,
            Err(error) => return self.fail(error.message, cx),
        };
        let tested =
            score.map_or(0, |score| u64::from(score.rows) * self.aggregator.weights.len() as u64);
        cx.spend(tested / MULTIPLICATIONS_PER_HOP);
        let round = std::mem::replace(&mut self.round, Round { start: now, ..Round::default() });
        cx.log(Track::Job, round.start..now, Step::new(Activity::AGGREGATE, count, 0));
        self.ledger.rounds.push(Round { end: now, score, ..round });
        self.clients.settle(now);
        self.saved = (self.clients.account.clone(), cx.blame().clone());
        cx.end_iteration();
        if is_last {
            self.end(cx);
        } else if count + 1 == limits::ROUNDS {
            self.fail(
                format!("its duration is not over after the limit of {} rounds", count + 1),
                cx,
            );
        } else {
            self.invite(cx);
        }
    }

    fn fail(&mut self, why: String, cx: &mut Context<'_>) {
        self.failure = Some(why);
        self.end(cx);
    }

    fn end(&mut self, cx: &mut Context<'_>) {
        self.stop(cx);
        cx.finish_at(cx.now());
    }

    fn stop(&mut self, cx: &mut Context<'_>) {
        self.dismiss_all(cx);
        self.aggregator.exit();
        self.has_ended = true;
    }

    fn on_delivery(&mut self, client: ClientId, cx: &mut Context<'_>) {
        match self.clients.end_leg(client, cx) {
            Some(Visit { trained: None, session, number, .. }) => {
                cx.compute(session.training, Due::Trained(client, *number));
            }
            Some(_) => {
                self.end_session(client, Ending::Reported, cx);
                self.go_on(cx);
            }
            None => {}
        }
    }
}

impl Program for Rounds {
    type Timer = Due;
    type Details = Details;

    fn on(&mut self, event: Event<'_>, cx: &mut Context<'_>) {
        match event {
            Event::Start => self.invite(cx),
            Event::Delivered(delivered) => self.on_delivery(ClientId::new(delivered.tag), cx),
            Event::Interrupted => self.stop(cx),
            _ => {}
        }
    }

    fn on_timer(&mut self, due: Due, cx: &mut Context<'_>) {
        let is_open = |client, number| {
            self.clients.at_work().get(&client).is_some_and(|visit| visit.number == number)
        };
        match due {
            _ if self.has_ended => {}
            Due::Trained(client, number) if is_open(client, number) => {
                self.clients.start_transfer(client, Direction::ToServer, cx);
            }
            Due::Relayed(client, number) if is_open(client, number) => self.on_delivery(client, cx),
            Due::Leaves(client, number) if is_open(client, number) => {
                self.end_session(client, Ending::Dropped, cx);
                self.go_on(cx);
            }
            Due::Deadline(round) if round == self.ledger.rounds.len() => self.end_round(cx),
            Due::Retry => self.invite(cx),
            Due::Trained(..) | Due::Relayed(..) | Due::Leaves(..) | Due::Deadline(_) => {}
        }
    }

    fn checkpoint(&self, _: Time) -> Checkpoint {
        let (iterations, (account, _)) = (self.ledger.rounds.len() as u64, &self.saved);
        Checkpoint { iterations, at: self.round.start, compute: account.compute }
    }

    fn record(&self, now: Time) -> Record<Details> {
        let (account, blame) = &self.saved;
        let (idle, model) = (self.ledger.idle + account.idle, self.aggregator.model());
        let ledger = Ledger { idle, model, ..self.ledger.clone() };
        Record {
            checkpoint: self.checkpoint(now),
            lost: Time::ZERO,
            contention: Some((account.contention(blame), blame.clone())),
            failure: self.failure.clone(),
            details: Details { rounds: Some(Box::new(ledger)), ..Details::default() },
            ..Record::default()
        }
    }

    /// Every round has other clients, and teaches the model something else.
    fn skippable(&self) -> Option<u64> {
        None
    }

    fn open_since(&self) -> Option<Time> {
        let visits = self.clients.at_work().values().map(|visit| visit.start);
        visits.chain([self.round.start]).min()
    }
}
