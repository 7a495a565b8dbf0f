interface Shape {}
interface Round : Shape { int radius(); }
interface Boxed : Shape { int width(); }
class Coin : Round, Boxed { int radius() => 1; int width() => 2; }

interface Maker { Shape make(); }
interface RoundMaker : Maker { Round make(); }
interface BoxedMaker : Maker { Boxed make(); }
class Mint : RoundMaker, BoxedMaker { Coin make() => new Coin; }

void main()
{
    auto mint = new Mint;
    assert((cast(RoundMaker) mint).make.radius == 1);
    assert((cast(BoxedMaker) mint).make.width == 2);
}
