#include "plan/dealer.h"

#include "base/arithmetic.h"
#include "base/clock.h"
#include "plan/layout.h"

/* A chunk costs the host some microseconds, which a shorter one would not repay. */
#define SHORTEST_CHUNK_TIME (100 * GPX_MICROSECOND)

/* A chunk is its device's share of what is left, divided by one of these. A device of unknown speed must hold so little
 * that it is not late even if it turns out several times slower than the others. */
enum { PARTS_IF_UNKNOWN = 4 * GPX_DEEPEST_QUEUE, PARTS_IF_KNOWN = GPX_DEEPEST_QUEUE + 2, PARTS_IF_ALONE = 3 };
enum { MOST_SLOWDOWN_TO_ALLOW_FOR = 3 };

static bool is_shared(const gpx_dealer *dealer) {
    return dealer->hand_count > 1 && !gpx_plan_has_territories(dealer->plan);
}

static bool sits_out(const gpx_hand *hand) {
    return hand->sizes.depth == 0;
}

static uint64_t clamp_to(const gpx_sizes *sizes, double wanted) {
    return wanted >= (double)sizes->most ? sizes->most : gpx_max((uint64_t)wanted, sizes->least);
}

static void take(gpx_items *from, gpx_items chunk) {
    from->first += chunk.count;
    from->count -= chunk.count;
}

void gpx_dealer_start(gpx_dealer *dealer, const gpx_plan *plan, gpx_hand *hands, uint32_t hand_count) {
    *dealer = (gpx_dealer){plan, hands, hand_count};
    if (!is_shared(dealer))
        return;
    dealer->common = (gpx_items){0, plan->job.items};
    for (uint32_t i = 0; i < hand_count; i++) {
        gpx_hand *hand = &hands[i];
        hand->territory = (gpx_items){0};
        if (dealer->common.count == 0 || sits_out(hand))
            continue;
        uint64_t wanted = clamp_to(&hand->sizes, (double)hand->sizes.share / PARTS_IF_UNKNOWN);
        if (!plan->has_partial) {
            uint64_t even_part = gpx_divide_up(gpx_plan_weigh(plan, dealer->common), hand_count - i);
            wanted =
                gpx_min(wanted, plan->has_ragged ? even_part : gpx_round_up(even_part, gpx_max(plan->item_bytes, 1)));
        }
        hand->opening = gpx_cut(plan, hand_count, dealer->common, wanted);
        take(&dealer->common, hand->opening);
    }
}

static uint64_t wanted_weight(const gpx_dealer *dealer, const gpx_hand *hand, uint64_t left) {
    if (hand->speed == 0)
        return clamp_to(&hand->sizes, (double)left / dealer->hand_count / PARTS_IF_UNKNOWN);
    double all_speeds = 0;
    for (const gpx_hand *other = dealer->hands; other < dealer->hands + dealer->hand_count; other++)
        all_speeds += other->speed > 0 || sits_out(other) ? other->speed : hand->speed;
    double part = (double)left * hand->speed / all_speeds / PARTS_IF_KNOWN;
    double shortest = hand->speed * (double)SHORTEST_CHUNK_TIME;
    return clamp_to(&hand->sizes, part > shortest ? part : shortest);
}

/* The fastest of idle devices is never turned away, so the job always gets on. */
static bool would_be_late(const gpx_dealer *dealer, const gpx_hand *hand, uint64_t weight, uint64_t left) {
    if (hand->speed == 0)
        return hand->queued > 0 && hand->queued + weight > hand->sizes.share / MOST_SLOWDOWN_TO_ALLOW_FOR;
    double own_finish = (double)(hand->queued + weight) / hand->speed;
    double others_work = (double)left, others_speed = 0;
    bool another_is_sooner = false;
    for (const gpx_hand *other = dealer->hands; other < dealer->hands + dealer->hand_count; other++) {
        if (other == hand || other->speed == 0)
            continue;
        others_work += (double)other->queued;
        others_speed += other->speed;
        another_is_sooner |= (double)(other->queued + weight) / other->speed < own_finish;
    }
    return another_is_sooner && others_work / others_speed < own_finish;
}

static gpx_items deal_common(gpx_dealer *dealer, const gpx_hand *hand) {
    const gpx_plan *plan = dealer->plan;
    uint64_t left = gpx_plan_weigh(plan, dealer->common);
    gpx_items chunk = gpx_cut(plan, dealer->hand_count, dealer->common, wanted_weight(dealer, hand, left));
    if (would_be_late(dealer, hand, gpx_plan_weigh(plan, chunk), left))
        return (gpx_items){0};
    take(&dealer->common, chunk);
    return chunk;
}

static gpx_items deal_own(const gpx_dealer *dealer, gpx_hand *hand) {
    double left = (double)gpx_plan_weigh(dealer->plan, hand->territory);
    gpx_items chunk =
        gpx_cut(dealer->plan, dealer->hand_count, hand->territory, clamp_to(&hand->sizes, left / PARTS_IF_ALONE));
    take(&hand->territory, chunk);
    return chunk;
}

gpx_items gpx_deal(gpx_dealer *dealer, gpx_hand *hand) {
    gpx_items chunk = hand->opening;
    if (chunk.count > 0)
        hand->opening.count = 0;
    else if (hand->territory.count > 0)
        chunk = deal_own(dealer, hand);
    else if (dealer->common.count > 0)
        chunk = deal_common(dealer, hand);
    hand->queued += gpx_plan_weigh(dealer->plan, chunk);
    return chunk;
}

bool gpx_dealer_has_more(const gpx_dealer *dealer, const gpx_hand *hand) {
    return hand->opening.count > 0 || hand->territory.count > 0 || (dealer->common.count > 0 && !sits_out(hand));
}

void gpx_dealer_note_finished(const gpx_dealer *dealer, gpx_hand *hand, gpx_items chunk, uint64_t elapsed) {
    uint64_t weight = gpx_plan_weigh(dealer->plan, chunk);
    hand->queued -= weight;
    hand->finished += weight;
    hand->speed = (double)hand->finished / (double)gpx_max(elapsed, 1);
}
